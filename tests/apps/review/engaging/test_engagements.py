from datetime import timedelta

import pytest
from django.utils import timezone

from apps.audit.models import Event
from apps.people.models import User
from apps.people.removal.services import remove_person
from apps.projects.exposure_limits import read_today
from apps.review.cases.oversight import summary
from apps.review.data.erasing import erase_named
from apps.review.data.expiry import expire_posts
from apps.review.data.merging import merge
from apps.review.models import Case, Decision, Engagement, LogEntry
from tests.apps.review.cases.conftest import in_days


def log(desk, who, case, **fields):
    return desk.post(
        who, "case-engagement-log", case, **{"kind": "heard", "day": in_days(0), "text": "Sorry."} | fields
    )


@pytest.mark.once
def test_only_its_author_corrects_or_removes_an_entry_and_what_was_heard_is_covered(desk):
    case = desk.decided("engage")
    for bad in ({"text": " "}, {"text": "x" * 5001}, {"day": in_days(2)}, {"day": "soon"}, {"kind": "thought"}):
        assert log(desk, "ben", case, **bad).status_code == 409
    assert log(desk, "ben", case, text="<b>Why?").status_code == 200
    assert read_today(desk.cast.ben) == 1
    assert '<p class="excerpt whole" dir="auto">&lt;b&gt;Why?' in desk.page("ann", "case-engagement", case)

    entry = {"entry": LogEntry.objects.get().pk, "revision": 0}
    assert [log(desk, "ann", case, **entry, **how).status_code for how in ({}, {"remove": 1})] == [403, 403]
    assert [log(desk, "ben", case, **entry, text=text).status_code for text in "AAB"] == [200, 200, 409]
    assert LogEntry.objects.values_list("text", "revision").get() == ("A", 1)
    assert not any("Why" in str(data) for data in Event.objects.values_list("data"))

    log(desk, "ben", case, text="Hurtful")
    User.objects.filter(username="ben").update(daily_limit=2)
    assert "Hurtful" not in desk.page("ben", "case-engagement", case)
    assert [log(desk, "ben", case, **entry, remove=1).status_code for _ in range(2)] == [200, 200]
    assert LogEntry.objects.get().text == "Hurtful"


def test_an_outcome_closes_the_engagement_is_counted_and_decides_nothing(desk):
    badly, waiting, lapsed = (desk.decided("engage") for _ in range(3))
    Decision.objects.filter(case=lapsed).update(lapses_on=in_days(0))
    before = list(Decision.objects.order_by("pk").values()), list(Case.objects.order_by("pk").values())
    assert [desk.post(who, "case-engagement-take", waiting).status_code for who in ("ben", "cat")] == [200, 409]
    tries = ("", "went-badly", "went-badly", "understood")  # none, one, the same again, another from a stale page
    assert [desk.post("ann", "case-engagement-end", badly, outcome=each).status_code for each in tries] == [
        *(409, 200, 200, 409)
    ]
    assert (list(Decision.objects.order_by("pk").values()), list(Case.objects.order_by("pk").values())) == before

    queue = desk.page("cat", "review-queue").partition("Open engagements")[2]
    assert [case.account.key in queue for case in (badly, waiting, lapsed)] == [False, True, False]
    assert "With <bdi>ben" in queue
    assert desk.get("cat", "review-queue").context["waiting"] == 0
    counts = summary(desk.project)["engagements"]
    assert (counts["n"], counts["open"], counts["unfinished"]) == (1, 1, 1)
    assert [(share["count"], share["n"]) for share in counts["outcomes"].values()] == [(0, 1), (0, 1), (0, 1), (1, 1)]
    assert "1 has an outcome" in desk.page("manager", "oversight")

    desk.post("cat", "case-engagement-end", badly, shown="went-badly")
    desk.post("cat", "case-engagement-take", waiting, release=desk.cast.ben.pk)
    assert set(Engagement.objects.values_list("outcome", "taken_by")) == {("", None)}


@pytest.mark.once
def test_a_second_reviewer_cannot_tell_from_an_engagement_what_another_chose(desk):
    case = desk.decided("engage")
    assert "Log and replies" in desk.page("ben", "case", case)
    Case.objects.update(stage="second")  # as when a third moderator is called
    assert "ngagement" not in desk.page("ben", "case", case) + desk.page("ben", "review-queue")
    assert (desk.get("ben", "case-engagement", case).status_code, log(desk, "ben", case).status_code) == (302, 409)
    assert summary(desk.project)["engagements"]["open"] == 0


def test_merging_removal_expiry_and_erasure_reach_an_engagement(desk):
    case, other = desk.decided("engage"), desk.account()
    log(desk, "ben", case)
    desk.post("ben", "case-engagement-take", case)
    assert merge(desk.project, case.account, other)
    remove_person(actor=User.objects.create(username="root", is_superuser=True), user=desk.cast.ben)
    assert Engagement.objects.get().taken_by is None
    assert "noted by <bdi>removed-" in desk.page("ann", "case-engagement", case)

    desk.post("ann", "case-engagement-end", case, outcome="changed")
    LogEntry.objects.update(at=timezone.now() - timedelta(days=91))
    expire_posts(project=desk.project)
    assert LogEntry.objects.exists()
    Decision.objects.update(lapses_on=in_days(0))
    expire_posts(project=desk.project)
    assert (LogEntry.objects.exists(), Engagement.objects.get().outcome) == (False, "changed")

    log(desk, "ann", case)
    erase_named(actor=desk.cast.ann, project=desk.project, name=other.key)
    assert not (LogEntry.objects.exists() or Engagement.objects.exists())
