from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps import demo
from apps.adjudication.models import Comment
from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Member
from tests.apps.pages import Pages, final_of, fresh, read_by


def keys(pages, **query):
    return [item.key for item in pages.get("judge", "items", **query).context["items"]]


def test_items_are_found_by_text_id_state_and_final(cast):
    pages = Pages(cast, items=0)
    rows = [read_by("a", "yes", "yes", text="ÉCOLE 100%"), read_by("b", "yes", "no"), read_by("c17", text="Plain")]
    cast.load(pages.project, rows)
    pages.post("ann", "flag", pages.served("ann"), text="Odd")
    assert keys(pages, q="école") == keys(pages, q="%") == keys(pages, label="yes") == ["a"]
    assert keys(pages, q="c17") == keys(pages, q="PLAIN") == keys(pages, state="flagged") == ["c17"]
    assert keys(pages, state="dispute") == ["b"]
    assert keys(pages, state="dispute", label="yes") == []


def test_paging_shows_every_match_once(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by(f"i{n}", "yes", "yes") for n in range(60)])
    for query in ({}, {"label": "yes"}, {"cell": "yes"}):
        first = pages.get("judge", "items", **query).context
        rest = keys(pages, after=first["items"][-1].pk, **query)
        assert first["more"] and [item.key for item in first["items"]] + rest == [f"i{n}" for n in range(60)]


def test_the_overview_sets_unusable_finals_apart(cast):
    pages = Pages(cast, items=0, task="address", labels=())
    labels = {"a": "address", "b": "not a name"}
    cast.load(pages.project, [read_by(k, v, v, mention={"start": 0, "end": 4}) for k, v in labels.items()])
    context = pages.get("manager", "overview").context
    assert (context["total"], context["usable"], context["set_apart"]) == (2, 1, 1)
    assert keys(pages, state="set-apart") == ["b"]


def test_a_history_keeps_every_revision_and_ruling_in_order(cast):
    pages = Pages(cast, items=1)
    item = pages.dispute()
    pages.post("ben", "submit", item, label="yes", based_on=1)
    pages.rule("judge", fresh(item), label="no")
    history = pages.get("manager", "item", item).context["history"]
    expected = [("ann", "yes"), ("ben", "no"), ("ben", "yes"), ("judge", "no")]
    assert [(each.who, each.answer["label"]) for each in history] == expected
    assert history[-1].replaced == {"label": "yes"}


def test_the_overlap_share_decides_which_items_get_a_second_reading(cast):
    pages = Pages(cast, items=12)
    pages.set(overlap_percent=30)
    assert 500 < sum(pages.project.readings_wanted(str(n)) == 2 for n in range(2000)) < 700
    for _ in pages.items:
        item = pages.answer("ann", "yes")
        assert item.state == ("partial" if pages.project.readings_wanted(item.key) == 2 else "final")


def test_asking_for_fewer_readings_settles_the_items_that_have_enough(cast):
    pages = Pages(cast)
    item = pages.answer("ann", "yes")
    pages.set(readings=1)
    assert final_of(item) == ({"label": "yes"}, "single")


def test_list_pages_ask_as_many_queries_for_many_rows_as_for_few(cast):
    pages = Pages(cast, items=0)
    pages.give("manager", "annotator")

    def queries_after_adding(numbers):
        rows = [read_by(f"i{n}", "yes", ["yes", "no"][n % 2]) for n in numbers]
        for row in rows:
            row["annotations"][0]["annotator"] = "manager"
            Member.objects.create(project=pages.project, user=User.objects.create(username=row["id"]), role="annotator")
        cast.load(pages.project, rows)
        Comment.objects.bulk_create(Comment(item=item, author=cast.judge, text="?") for item in Item.objects.all())
        counts = {}
        for route in ("items", "people", "discussions", "overview", "agreement"):
            with CaptureQueriesContext(connection) as captured:
                assert pages.get("manager", route).status_code == 200
            counts[route] = len(captured)
        return counts

    pages.get("manager", "guidelines")
    assert queries_after_adding(range(2)) == queries_after_adding(range(2, 30))


def test_markup_in_what_people_write_stays_text(cast):
    markup = '"><blink>'
    pages = Pages(cast, items=0, labels=(markup, "no"), name=markup)
    cast.load(pages.project, [{"id": markup, "text": markup, "meta": {markup: markup}}])
    pages.set(shown_meta=[markup])
    item = pages.answer("ann", markup)
    pages.answer("ben", "no")
    pages.post("ann", "flag", item, text=markup)
    pages.post("judge", "discussion", item, text=markup)
    pages.rule("judge", fresh(item), label=markup, note=markup, as_example="on")
    replies = [pages.get("manager", route) for route in ("overview", "agreement", "guidelines", "settings")]
    replies += [pages.get("judge", route, item) for route in ("item", "adjudicate-item", "discussion")]
    replies += [pages.get("ann", "revisit", item), pages.get("judge", "items", q=markup, cell=[markup, "no"])]
    for reply in replies:
        assert "&lt;blink&gt;" in reply.text and "<blink>" not in reply.text, reply.request["PATH_INFO"]


def test_loading_the_demo_twice_adds_nothing_and_leaves_work_for_each_login(db, settings, tmp_path):
    settings.HOME = tmp_path
    passwords = demo.load()
    before = (Item.objects.count(), Job.objects.count())
    assert demo.load() == passwords and (Item.objects.count(), Job.objects.count()) == before
    for name, password in passwords.items():
        client = Client()
        assert client.login(username=name, password=password)
        rows = client.get("/").context["rows"]
        # A moderator's cases come once the models have run.
        assert rows and all(steps or roles in (["manager"], ["moderator"]) for _, roles, steps in rows)
