import re

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.audit.models import Event
from apps.people.models import User
from apps.projects.models import Member, Project
from apps.review.cases.queries import waiting_count
from apps.review.models import Account, Case, Decision, Post, Rule
from tests.apps.review.cases.conftest import in_days


def test_the_case_page_gives_posts_reasons_doubts_and_then_an_empty_decision(desk):
    account = desk.account(posts=4)
    posts = desk.posts(account)
    Post.objects.filter(pk=posts[0]).update(text="<b>Bold</b>", replies_to="javascript:void(0)")
    case = desk.propose(
        account,
        contrary=[{"post": posts[2], "category": "none"}],
        contributions=[
            {"kind": "follows", "words": "follows", "weight": 0.4, "account": "club@example.org"},
            {"kind": "text", "words": "many posts on the topic", "weight": 3.0, "account": None},
            {"kind": "text", "words": "little signal elsewhere", "weight": -0.2, "account": None},
        ],
        cautions=["Few posts are held."],
        other_topics=[{"words": ["garden", "seeds"], "posts": 7}],
    )
    desk.post("ann", "case-claim", case)
    page = desk.page("ann", "case", case)
    order = ["&lt;b&gt;Bold", "Many posts on the topic", "strong<", "Follows club@example.org", "Few posts are held."]
    order += ["no such rhetoric", "Little signal elsewhere", "<details", "account model v1", "0.934"]
    order += ["-2.00", "+3.00", "+0.40", "-0.20", "+1.20", "</details>", "garden, seeds", "Your decision"]
    places = [page.index(words) for words in order]
    assert places == sorted(places)
    assert " checked" not in page
    assert "javascript:" not in page
    rest = Post.objects.get(pk=posts[3]).text
    assert rest not in page
    assert rest in desk.page("ann", "case-posts", case)


def test_a_claim_keeps_a_case_from_others_until_it_runs_out(desk):
    low, high = desk.propose(score=0.91), desk.propose(score=0.99)
    taken = [desk.post(who, "case-next")["Location"].split("/")[-2] for who in ("ann", "ben", "ann")]
    assert taken == [str(high.pk), str(low.pk), str(high.pk)]
    assert waiting_count(desk.cast.cat, desk.project) == 0
    assert desk.post("cat", "case-claim", high).status_code == desk.decide("cat", high, "mute").status_code == 409
    Case.objects.update(claimed_until=timezone.now())
    assert desk.decide("cat", high, "mute").status_code == 200


def test_a_case_passed_on_goes_to_others_and_does_not_come_back(desk):
    case = desk.propose()
    desk.post("ann", "case-claim", case)
    for _ in range(2):
        desk.post("ann", "case-pass", case)
    assert [waiting_count(user, desk.project) for user in (desk.cast.ann, desk.cast.ben)] == [0, 1]
    assert Event.objects.filter(action="case.passed").count() == 1


def test_nothing_is_handed_out_or_shown_past_the_daily_limit(desk):
    Project.objects.update(is_harmful=True)
    User.objects.update(daily_limit=1)
    desk.decided("no-action")
    case = desk.propose()
    desk.post("ann", "case-next")
    desk.post("ann", "case-claim", case)
    assert Case.objects.get(pk=case.pk).claimed_by is None
    for page in (
        desk.page("ann", "review-queue"),
        desk.page("ann", "case", case),
        desk.page("ann", "case-posts", case),
    ):
        assert "as much as you set yourself" in page
        assert "Invented remark" not in page
    assert "Invented remark" in desk.page("ben", "case", case)


def without_tokens(page):
    return re.sub(r'csrfmiddlewaretoken" value="\w+', "", page)


def test_the_second_reviewer_is_blind_to_the_first(desk):
    case = desk.propose()
    desk.decide("ann", case, "block", note="My first thought")
    desk.post("ben", "case-claim", case)

    def seen():
        routes = (("case", case), ("review-queue",), ("oversight",), ("cases-closed",), ("decisions-export",))
        return [without_tokens(desk.page("ben", *route)) for route in routes]

    after_block = seen()
    Decision.objects.update(outcome="unsure", note="", rule=None, posts=[], lapses_on=None)
    assert seen() == after_block
    Decision.objects.update(note="My first thought")
    desk.decide("ben", case, "no-action")
    assert "My first thought" in desk.page("ben", "case", case)


def test_appeals_and_second_reviews_wait_only_for_those_who_had_no_part(desk):
    appealed, second, first = desk.decided("block"), desk.propose(), desk.propose()
    desk.post("ann", "case-appeal", appealed, grounds="I was quoting.")
    desk.decide("ann", second, "unsure")
    queues = [desk.get(who, "review-queue").context for who in ("ann", "ben", "cat")]
    marks = [(each["waiting"], each["appeal"][0].is_barred, each["second"][0].is_barred) for each in queues]
    assert marks == [(1, True, True), (2, True, False), (3, False, False)]
    taken = [desk.post(who, "case-next")["Location"].split("/")[-2] for who in ("cat", "ben", "ann")]
    assert taken == [str(case.pk) for case in (appealed, second, first)]


def test_a_step_that_no_moderator_may_take_says_so(desk):
    case = desk.decided("block")
    desk.post("ann", "case-appeal", case, grounds="I was quoting.")
    assert "invite one" not in desk.page("ann", "case", case)
    Member.objects.filter(user__in=[desk.cast.ben, desk.cast.cat]).delete()
    assert "ask a manager to invite one" in desk.page("ann", "case", case)


def test_no_page_tells_which_list_an_account_is_on(desk):
    desk.account("Sam@example.org")

    def seen(group):
        Account.objects.update(group=group, score=None if group else 0.5, split=group and "train")
        Case.objects.all().delete()
        assert desk.post("ann", "case-open", account="@sam@example.org").status_code == 302
        case = Case.objects.get()
        pages = [desk.page("ann", route, case) for route in ("case", "case-erase")] + [desk.page("ann", "review-queue")]
        return [re.sub(r'(cases/|Case |"case" value=")\d+', "", without_tokens(page)) for page in pages]

    assert seen("") == seen("comparison") == seen("listed")
    assert "example.org" not in str(list(Event.objects.values_list("data")))


def test_the_statement_says_that_a_model_proposed_and_people_decided(desk):
    case = desk.decided("block", note="Private")
    statement = desk.get("cat", "case", case).context["statement"].text
    for words in ("model proposed", "Two moderators", "Do not demean", "https://example.org/posts/", "To appeal"):
        assert words in statement
    assert not re.search(r"Private|0\.93|\bann\b|Invented", statement)
    desk.reverse(case)
    assert "reversed it" in desk.get("cat", "case", case).context["statement"].text


def test_a_decision_about_to_lapse_can_be_looked_at_again(desk):
    soon, later = desk.decided("mute", lapses_on=in_days(7)), desk.decided("mute")
    assert [each.case for each in desk.get("ann", "review-queue").context["lapsing"]] == [soon]
    desk.post("ben", "case-again", soon)
    assert not desk.get("ann", "review-queue").context["lapsing"]
    assert "Earlier cases" in desk.page("ben", "case", Case.objects.latest("pk"))
    assert later.account.key in desk.page("ann", "cases-closed")


def test_rules_are_written_by_managers_and_decisions_keep_their_wording(desk):
    desk.decided("mute")
    assert desk.post("ann", "rules", rules="Mine").status_code == 403
    desk.post("manager", "rules", rules="Be kind.\r\n\r\nNo pile-ons.\r\nBe kind.")
    assert desk.get("ann", "rules").context["rules"] == ["Be kind.", "No pile-ons."]
    assert "Do not demean people." in desk.exported()[1]
    case = desk.propose()
    assert desk.decide("ann", case, "mute").status_code == 409
    Rule.objects.update(is_retired=True)
    desk.post("ann", "case-claim", case)
    assert "/p/study/rules/" in desk.page("ann", "case", case).split("No rules have been written")[1]


def test_lists_take_as_many_queries_for_many_cases_as_for_few(desk):
    def counts():
        desk.decided("mute", lapses_on=in_days(3))
        desk.decide("ben", desk.propose(), "unsure")
        desk.post("ben", "case-claim", desk.propose())
        with CaptureQueriesContext(connection) as queries:
            for route in ("review-queue", "cases-closed", "oversight", "decisions-export"):
                desk.page("ann", route)
        return len(queries)

    assert counts() == counts() == counts()
