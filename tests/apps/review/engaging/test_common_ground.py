import uuid

import pytest

from apps.jobs.models import Job
from apps.review.engaging.common_ground import Topic, common_ground
from apps.review.models import Account, AccountModel, Case, Post, Report, TopicModel

pytestmark = pytest.mark.once
TEXTS = (
    "Keep them out of the running club races",
    "The club races are not for them, honestly",
    "Honestly the running club should keep its races",
    "Tomatoes in the garden, thanks @friend@example.org #Allotment",
    "More tomatoes from the garden for @friend@example.org #allotment https://example.org/#allotment",
    "The garden needs rain, and the club lawn does too",
    "Missed my train",
)


@pytest.fixture
def case(desk):
    account = desk.account(posts=0)
    posts = [Post.objects.create(project=desk.project, account=account, key=text, text=text) for text in TEXTS]
    case = Case.objects.create(project=desk.project, account=account, opened_by=desk.cast.ann)
    Report.objects.create(project=desk.project, account=account, case=case, key="1", posts=[posts[0].pk])
    return case


def test_a_case_with_no_model_has_the_accounts_own_words_covered_whatever_list_it_is_on(desk, case):
    ground = common_ground(case)
    assert (ground.posts, ground.words, ground.tags) == (6, [("garden", 3), ("tomatoes", 2)], [("allotment", 2)])
    assert '<span class="excerpt" dir="auto"><bdi>garden</bdi>&nbsp;(3)' in desk.page("ben", "case", case)
    Account.objects.update(group="comparison")
    assert common_ground(case) == ground
    assert desk.decide("ann", case, "block", post=desk.posts(case.account)[3:5]).status_code == 200
    assert common_ground(case) == ground  # or the second reviewer could tell which posts were ticked
    Post.objects.filter(text__in=TEXTS[-2:]).delete()
    assert "Too few posts to tell" in desk.page("ben", "case", case)


def test_a_topic_model_lends_its_other_topics_but_no_word_that_the_account_did_not_use(desk, case):
    def fitted():
        job = Job.objects.create(project=desk.project, actor=desk.cast.manager)
        return {"project": desk.project, "job": job, "number": 1, "key": uuid.uuid4()}

    words = (["rain", "lawn"], ["compost", "garden", "tomatoes"], ["train", "bus"])
    topics = [{"id": number, "words": each} for number, each in enumerate(words)]
    topic_model = TopicModel.objects.create(**fitted(), topics=topics, coherence=[], posts=0)
    AccountModel.objects.create(**fitted(), topic_model=topic_model, topic=0, settings={}, evaluation={})
    assert common_ground(case).topics == [Topic(["garden", "tomatoes"], 2)]
    AccountModel.objects.update(topic=1)
    assert common_ground(case).topics == []
