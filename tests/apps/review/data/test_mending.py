import io
import random
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.utils import timezone

from apps.archiving.scrubbing import ERASED
from apps.review.data import writing
from apps.review.data.erasing import erase_named
from apps.review.data.expiry import expire_posts
from apps.review.data.posts.copies import Copy, merged
from apps.review.data.posts.writing import OTHER_ACCOUNT, OTHER_WORDS, POORER
from apps.review.models import Account, Case, FormerPost, ListEntry, Post
from apps.review.pipeline.queries import newest_first
from tests.apps.review.cases.conftest import Desk
from tests.apps.review.data.test_erasing import everything
from tests.apps.review.readers.replies import lines, status

WHOLE = "They say the night boat should be scrapped for good, and I think they are wrong."
CUT = "They say the night boat should be scrapped for go… https://t.co/abc"
WHEN = "2024-05-17T09:30:12Z"
PARENT = "https://example.org/@bo/7"


def post(key="1", text=WHOLE, **more):
    return {"id": key, "account": "ada", "text": text} | more


def stored(*fields):
    return list(Post.objects.order_by("pk").values_list(*fields, flat=len(fields) == 1))


def undo(project, *arguments):
    out = io.StringIO()
    call_command("undo-import", project.slug, *map(str, arguments), stdout=out, stderr=out)
    return out.getvalue()


def copy(text, *context):
    return Copy(text, list(context), None, "", "", "", [])


QUOTE = {"kind": "quote", "text": "Scrap it.", "url": PARENT}


@pytest.mark.parametrize(
    ("poorer", "fuller"),
    [
        (copy(CUT), copy(WHOLE)),
        (copy(WHOLE[:47]), copy(WHOLE)),
        (copy("今日はとても…"), copy("今日はとても良い天気ですね")),
        (copy("Good"), copy("Good 🙂")),
        (copy("Fish &amp; chips"), copy("Fish & chips")),
        (copy("<p>Fish</p>"), copy("Fish")),
        (copy("See this"), copy("See this https://example.org/a")),
        (copy("See example.org/timeta..."), copy("See https://example.org/timetable")),
        (copy(f"RE: {PARENT}\n\nQuite."), copy("Quite.", QUOTE)),
        (copy("> Scrap it.\n\nNever."), copy("Never.", {"kind": "quote", "text": "Scrap it.", "at": 0})),
        (copy("I love hate it"), copy("I hate it", {"kind": "struck", "text": "love", "at": 2})),
        (copy("Quite.", {"kind": "quote", "url": PARENT}), copy("Quite.", QUOTE)),
    ],
)
def test_the_fuller_copy_wins_in_either_order(poorer, fuller):
    assert merged(poorer, fuller, may_correct=True) == merged(fuller, poorer, may_correct=True) == fuller


@pytest.mark.parametrize("other", ["Quite â€” right", "Quite wrong", "[removed]"])
def test_other_words_replace_nothing(other):
    assert merged(copy("Quite — right"), copy(other), may_correct=True) is None


def test_no_cut_ever_replaces_the_whole():
    rng = random.Random(0)
    for _ in range(300):
        words = rng.choices(["a", "an", "and", "it's", "🙂", "né", "船は", "9.5", "no,", "#tag"], k=rng.randint(3, 12))
        whole = " ".join(words) + " end"
        cut = copy(whole[: rng.randint(1, len(whole) - 1)] + rng.choice(["", "…", "...", "… https://t.co/a"]))
        assert merged(cut, copy(whole), may_correct=True).text == whole, cut.text
        assert merged(copy(whole), cut, may_correct=True).text == whole, cut.text


def test_importing_again_mends_says_so_and_can_be_undone(load, project):
    poor = lines(post(text=CUT), post("2", "Ja", created_at="2024-05-17"))
    full = lines(post(replies_to=PARENT), post("2", "Ja", created_at=WHEN, language="de"), post("3"))
    load("posts", poor)
    before = list(Post.objects.order_by("pk").values())
    Account.objects.update(needs_scoring=False, score=0.95)

    job = load("posts", full)
    assert job.message == "Added 1 post, and mended 2."
    mends = [line.removeprefix("posts mended in their ") for line in job.details if "mended" in line]
    assert mends == ["text: 1", "date: 1", "parent: 1", "declared language: 1"]
    after = [(WHOLE, PARENT, False), ("Ja", "", True), (WHOLE, "", False)]
    assert stored("text", "replies_to", "set_aside") == after
    assert list(Account.objects.values_list("needs_scoring", "score")) == [(True, None)]

    assert [load("posts", each).message for each in (full, poor)] == ["Added 0 posts."] * 2
    assert f"{POORER}: 1" in load("posts", poor).details
    assert stored("text", "replies_to", "set_aside") == after and stored("created_at")[1].second == 12

    assert "1 post added and 2 posts mended" in undo(project, "--list")
    with pytest.raises(CommandError, match=f"Import {job.pk} has since mended"):
        undo(project, job.pk - 1)
    assert "Removed 1 post, and put 2 back as before." in undo(project)
    assert list(Post.objects.order_by("pk").values()) == before and not FormerPost.objects.exists()
    with pytest.raises(CommandError, match="nothing to undo"):
        undo(project, job.pk)


def test_a_quotation_that_was_all_of_a_post_is_taken_from_its_words(load):
    bare = [status(n, content="<blockquote><p>Scrap it.</p></blockquote>") for n in (1, 2)]
    load("posts", lines(post(bare[0]["uri"], "> Scrap it.", account="ada@example.org")))
    job = load("posts", lines(*bare))
    assert job.message == "Added 0 posts, and mended 1." and "posts left out, with no text: 1" in job.details
    assert stored("text", "context") == [("", [{"kind": "quote", "text": "Scrap it.", "at": 0}])]
    assert not newest_first(Account.objects.get()).exists()


def test_a_reused_id_changes_nothing(load):
    load("posts", lines(post(), post("2"), post("3", "Yes", created_at=WHEN)))
    others = post(text="Lovely day", url=PARENT), post("2", account="bo"), post("3", "Yes, go", created_at="2025-01-01")
    details = load("posts", lines(*others)).details
    assert {f"{OTHER_WORDS}: 2", f"{OTHER_ACCOUNT}: 1"} <= set(details)
    assert stored("text", "url") == [(WHOLE, ""), (WHOLE, ""), ("Yes", "")]


@pytest.mark.parametrize("size", [1, 900])
def test_a_file_with_two_copies_gives_the_fuller_and_then_changes_nothing(load, monkeypatch, size):
    monkeypatch.setattr(writing, "ROWS_PER_TRANSACTION", size)
    both = lines(post(text=CUT, url=f"{PARENT}a"), post(url=f"{PARENT}b"))
    assert [load("posts", both).message for _ in range(2)] == ["Added 1 post.", "Added 0 posts."]
    assert stored("text", "url") == [(WHOLE, f"{PARENT}a")]
    assert load("posts", lines(post(url=PARENT + "c"))).message == "Added 0 posts, and mended 1."


def test_posts_without_ids_are_mended_and_not_doubled(load, project):
    bare = lines(post(None, CUT), post(None, "Morning!"), post(None, WHOLE[:40], account="bo"))
    dated = [post(None, created_at=WHEN), *(post(None, "Morning!", created_at=f"2024-05-0{day}") for day in (1, 2))]
    load("posts", bare)
    keys = stored("key")
    # Bo's is no cut copy: it has neither the mark of one nor a time.
    assert load("posts", lines(*dated, post(None, account="bo"))).message == "Added 2 posts, and mended 2."
    assert [load("posts", each).message for each in (bare, lines(*dated))] == ["Added 0 posts."] * 2
    with_ids = lines(*(each | {"id": n} for n, each in enumerate(dated)))
    assert load("posts", with_ids).message == "Added 0 posts, and mended 3."
    assert [load("posts", each).message for each in (bare, with_ids)] == ["Added 0 posts."] * 2
    undo(project), undo(project)
    assert stored("key") == keys and stored("text")[0] == CUT and not any(stored("has_id"))


def test_the_upgrade_finds_the_posts_without_ids(load):
    load("posts", lines(post(None, created_at=WHEN), post(None, "Hi"), post("a" * 24)))
    Post.objects.update(has_id=True)
    import_module("apps.review.migrations.0007_mark_posts_without_ids").mark_posts_without_ids(apps, None)
    assert stored("has_id") == [False, False, True]


def test_an_undo_removes_its_accounts_and_leaves_them_on_their_lists(load, project):
    load("comparison", "ada\n")
    load("posts", lines(post()))
    undo(project)
    assert not Account.objects.exists() and ListEntry.objects.get().account is None
    load("posts", lines(post()))
    assert Account.objects.get().group == "comparison"


def test_erasure_reaches_former_copies_and_no_undo_brings_it_back(cast, load, project):
    theirs, address = post("s7", "Secret words, and…", account="secret"), "https://x.com/secret/status/7"
    load("posts", lines(theirs, post(text=f"{address} They say", replies_to="s7")))
    job = load("posts", lines(theirs | {"text": "Secret words, and more"}, post(replies_to=address)))
    assert job.message == "Added 0 posts, and mended 2."
    erase_named(actor=cast.manager, project=project, name="secret")
    assert "secret" not in everything() and "'s7'" not in everything()
    assert "Put 1 post back" in undo(project)
    assert stored("text", "replies_to") == [(f"{ERASED} They say", ERASED)]
    load("posts", lines(post(replies_to="8")))
    assert stored("replies_to") == [ERASED]


def test_mending_does_not_put_off_expiry(load, project):
    load("posts", lines(post(text=CUT)))
    Post.objects.update(imported_at=timezone.now() - timedelta(days=91))
    load("posts", lines(post()))
    assert expire_posts(project=project) == 1 and not FormerPost.objects.exists()


class TestCases:
    @pytest.fixture
    def desk(self, cast):
        return Desk(cast)

    @pytest.fixture
    def project(self, desk):
        return desk.project

    @pytest.fixture
    def case(self, desk, load):
        load("posts", lines(post(text=CUT), post("2", "Quite so.")))
        return desk.propose(Account.objects.get())

    def test_a_decision_stays_readable_as_it_was_made(self, desk, load, case):
        desk.decide("ann", case, "mute")
        load("posts", lines(post()))
        page = desk.page("ben", "case", case)
        assert WHOLE in page and CUT in page and "A moderator decided before that" in page

    def test_ticks_on_a_post_that_has_since_been_mended_are_refused(self, desk, load, case):
        load("posts", lines(post()))
        assert "an import has changed" in desk.decide("ann", case, "mute", revision=0).text
        assert "The model proposed the account before that" in desk.page("ann", "case", case)
        assert desk.decide("ann", case, "mute").status_code == 200

    def test_an_undo_keeps_what_was_decided_on(self, desk, load, case):
        load("posts", lines(post(), post("3", "More."), post("4", account="bo")))
        desk.decide("ann", case, "mute")
        said = undo(desk.project)
        assert "Removed 1 post." in said and "decided about their account: 2" in said
        assert stored("text") == [WHOLE, "Quite so.", "More."] and CUT in desk.page("ben", "case", case)

    def test_an_undo_withdraws_the_proposals_made_from_its_posts(self, desk, case):
        assert "proposals withdrawn, which rested on these posts: 1" in undo(desk.project)
        assert not Case.objects.exists() and not Account.objects.exists()

    def test_a_mended_post_does_not_bring_a_dismissed_account_back(self, desk, load, case):
        desk.decide("ann", case, "no-action")
        now = timezone.now().isoformat()
        load("posts", lines(post(created_at=now), post("2", "Quite so.", created_at=now)))
        assert desk.propose(case.account) is None
