import pytest
from django.core.exceptions import PermissionDenied

from apps.audit.models import Event
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.exposure_limits import read_today
from apps.review.cases.claiming import open_by_hand
from apps.review.marks import queries, services
from apps.review.measures.discussing import settle
from apps.review.models import Decision, FormerPost, Mark, Post, Rule, Setup

pytestmark = pytest.mark.once


def test_a_person_marks_a_post_in_place_of_ticking_it_and_can_take_that_back(desk):
    case, other = desk.propose(), desk.account()
    post = desk.posts(case.account)[0]
    for wrong in ({"kind": "breach"}, {"digest": "of an older text"}, {"post_id": desk.posts(other)[0]}):
        assert desk.mark("ann", case, post, **wrong).status_code == 409
    with pytest.raises(PermissionDenied):
        services.mark(actor=system_actor(), project=desk.project, case_id=case.pk, post_id=post, digest="", kind="")
    for _ in range(2):
        assert "Your mark: counter-speech" in desk.mark("ann", case, post).text
    assert [event.data for event in Event.objects.filter(action="post.marked")] == [{"case": case.pk}]
    refusal = desk.decide("ann", case, "mute")
    assert (refusal.status_code, Decision.objects.count()) == (409, 0) and "Take the mark back" in refusal.text

    desk.mark("ben", case, post, "")  # not Ben's to take back
    assert Mark.objects.count() == 1
    assert "Your mark" not in desk.mark("ann", case, post, "").text
    assert desk.decide("ann", case, "mute").status_code == 200
    assert (desk.mark("ann", case, post).status_code, Mark.objects.count()) == (409, 0)


def test_a_blind_second_review_teaches_only_what_both_said_alike(desk):
    case = desk.propose(desk.account(posts=6))
    ticked, marked, split, opposed, lone_tick, lone_mark = desk.posts(case.account)
    for post in (marked, split, lone_mark):
        desk.mark("ann", case, post)
    desk.decide("ann", case, "block", post=[ticked, opposed, lone_tick])
    desk.post("ben", "case-claim", case)
    page = desk.page("ben", "case", case) + desk.page("ben", "case-posts", case)
    assert "Marked by" not in page and 'class="badge marked"' not in page and "Show 4 other posts" in page
    for post, kind in ((marked, "counter-speech"), (split, "quotation"), (opposed, "in-group")):
        desk.mark("ben", case, post, kind)
    assert (desk.taught(), desk.waiting("cat")) == ({}, set())

    desk.decide("ben", case, "block", post=[ticked])
    assert desk.taught() == {ticked: "breach", marked: "counter-speech"}
    assert (desk.waiting("cat"), desk.waiting("ann")) == ({lone_tick, lone_mark}, set())
    desk.reverse(case)
    assert desk.taught() == {marked: "counter-speech"}


def test_a_tick_that_the_second_review_finds_no_breach_in_is_disputed(desk):
    case = desk.propose()
    desk.decide("ann", case, "block")
    desk.decide("ben", case, "no-action")
    assert (desk.taught(), desk.waiting("cat")) == ({}, set())


def test_only_a_tick_under_a_rule_about_the_rhetoric_teaches(desk, cast):
    texts = ("No spam.", "No transphobia.", "No spam or transphobia.", "Translate what you post.")
    rules, posts = [Rule.objects.create(project=desk.project, text=text) for text in texts], []
    for rule in rules:
        posts.append(desk.posts(desk.decided("block", rule_id=rule.pk).account)[0])
    desk.decided("mute", rule_id=rules[0].pk)
    assert (desk.taught(), desk.waiting("cat")) == ({posts[1]: "breach"}, set())

    assert "Rules about the rhetoric" not in desk.page("manager", "rules")
    Setup.objects.update_or_create(project=desk.project, defaults={"rhetoric": cast.project("rhetoric", (), slug="r")})
    assert f'value="{rules[1].pk}" autocomplete="off" checked' in desk.page("manager", "rules")
    choice = {"shown": [rules[1].pk, rules[2].pk, "x"], "chosen": [rules[2].pk]}
    assert desk.post("ann", "rules-teaching", **choice).status_code == 403
    assert desk.post("manager", "rules-teaching", **choice).status_code == 302
    assert desk.taught() == {posts[2]: "breach"}


def test_second_opinions_are_asked_on_the_latest_decisions_only(desk, monkeypatch):
    monkeypatch.setattr(queries, "DECISIONS_ASKED_ABOUT", 1)
    old, new = (desk.posts(desk.decided("mute").account)[0] for _ in range(2))
    assert desk.waiting("ben") == {new}
    desk.opine("ben", old, "breach")  # from a page that was already open
    assert desk.taught() == {old: "breach"}


def test_settling_a_discussion_seconds_no_tick(desk):
    case = desk.propose()
    first, second, _ = desk.posts(case.account)
    desk.decide("ann", case, "block", post=[first])
    desk.decide("ben", case, "mute", post=[second])
    case.refresh_from_db()
    settle(actor=desk.cast.ben, project=desk.project, case_id=case.pk, revision=case.revision)
    assert Decision.objects.latest("pk").posts == [first]
    assert (desk.taught(), desk.waiting("cat")) == ({}, {first, second})


def test_a_second_opinion_is_blind_nameless_and_counts_towards_the_limit(desk):
    case = desk.propose(desk.account("wren@example.org"))
    first, second, third = posts = desk.posts(case.account)
    for post in posts:
        Post.objects.filter(pk=post).update(text=f"<b>{post}</b> from wren@example.org to @finch")
    desk.mark("ann", case, first, "quotation")
    desk.decide("ann", case, "mute", post=[second, third])
    assert "Second opinions" in desk.page("ben", "review-queue")
    page = desk.page("ben", "opinions")
    assert "3 posts wait" in page and "&lt;/b&gt; from @user to @user" in page and "data-covered" in page
    assert not any(word in page for word in ("wren", "finch", "example.org/posts", " checked", f"cases/{case.pk}/"))
    assert desk.opine("ann", first, "quotation").status_code == 409

    for post, kind in ((first, "quotation"), (first, "quotation"), (second, "other"), (third, "")):
        assert desk.opine("ben", post, kind).status_code == 302
    assert (desk.taught(), read_today(desk.cast.ben)) == ({first: "quotation"}, 3)
    assert (desk.waiting("ben"), desk.waiting("cat")) == (set(), {third})
    desk.post("ben", "opinion-withdraw", post_id=first)
    assert (desk.taught(), desk.waiting("ben")) == ({}, {first})

    User.objects.filter(pk=desk.cast.ben.pk).update(daily_limit=3)
    assert "from @user" not in desk.page("ben", "opinions")
    assert desk.opine("ben", first, "quotation").status_code == 409
    desk.page("cat", "case", case)  # which shows Ann's mark and ticks
    assert (desk.waiting("cat"), desk.opine("cat", third, "breach").status_code) == (set(), 409)


def test_a_later_case_shows_earlier_marks_so_agreeing_there_teaches_nothing(desk):
    case = desk.propose(desk.account(posts=8))
    oldest = desk.posts(case.account)[0]
    desk.mark("ann", case, oldest, "in-group")
    desk.decide("ann", case, "no-action")
    later = open_by_hand(actor=desk.cast.ben, project=desk.project, account=case.account)
    against = desk.page("ben", "case", later).partition("What speaks against")[2]
    assert "In-group talk: 1 post" in against and f"says <bdi>ann</bdi> in case {case.pk}" in against
    desk.mark("ben", later, oldest, "in-group")
    desk.decide("ben", later, "no-action")
    assert (desk.taught(), desk.waiting("cat")) == ({}, {oldest})


def test_what_was_said_of_a_text_that_has_been_mended_teaches_nothing(desk):
    posts = [desk.agreed(kind)[1] for kind in ("quotation", "breach")]
    for post in Post.objects.filter(pk__in=posts):
        FormerPost.objects.create(post=post, key=post.key, text=post.text)
    assert set(desk.taught()) == set(posts)  # only a date or a link was mended
    Post.objects.filter(pk__in=posts).update(text="The whole of it.")
    assert (desk.taught(), desk.waiting("cat")) == ({}, set())
