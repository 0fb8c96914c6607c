import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.annotation.models import Exposure
from apps.audit.models import Event
from apps.corpus.models import Final, Item
from apps.quality.doubts import services
from apps.quality.doubts.contradiction import contradicts
from apps.quality.models import OutOfFold
from apps.questions.models import Label, Question
from tests.apps.pages import Pages, final_of, fresh, read_by

SAID = {"a": ("no", 0.85), "b": ("no", 0.99), "unsure": ("no", 0.6), "agreed": ("yes", 0.99)}


def save(pages, said=SAID, finals=None):
    finals = finals or Final.objects.select_related("item")
    answered = [services.Answered(f, {"label": said[f.item.key][0]}, said[f.item.key][1]) for f in finals]
    manager, project = pages.cast.manager, pages.project
    return services.save_search(actor=manager, project=project, tagger="classifier", answered=answered, confidence=0.8)


@pytest.fixture
def pages(cast):
    pages = Pages(cast, items=0, labels=("yes", "no", "maybe"))
    cast.load(pages.project, [read_by(key, "yes", "yes") for key in SAID])
    save(pages)
    return pages


def item(key):
    return Item.objects.get(key=key)


def listed(pages, **query):
    return [each.item.key for each in pages.get("judge", "doubts", **query).context["page"]]


def dismiss(pages, key, who="judge", **data):
    return pages.post(who, "doubts-dismiss", item(key), **{"revision": item(key).revision, **data})


def test_confident_contradictions_are_listed_surest_first_and_every_answer_is_kept(pages):
    assert listed(pages) == ["b", "a"] and OutOfFold.objects.count() == 4
    assert final_of(item("b")) == ({"label": "yes"}, "unanimous")
    assert Exposure.objects.filter(user=pages.cast.judge).count() == 2


def test_an_adjudicator_is_led_to_the_desk_and_a_manager_reopens(pages):
    assert f"/adjudicate/{item('b').pk}/" in pages.get("judge", "doubts").text
    assert f"/items/{item('b').pk}/reopen/" in pages.get("manager", "doubts").text
    pages.post("manager", "reopen", item("b"), revision=item("b").revision)
    assert listed(pages) == ["a"]


def test_a_dismissal_outlasts_searches_that_doubt_the_final_and_those_that_do_not(pages):
    assert 'data-announce="Confirmed. 1 to look at"' in dismiss(pages, "b").text
    dismiss(pages, "b")
    assert Event.objects.filter(action="doubt.dismissed").count() == 1
    save(pages, SAID | {"b": ("yes", 0.9)})
    assert save(pages).open_doubts == 1
    assert (listed(pages), listed(pages, show="confirmed")) == (["a"], ["b"])
    dismiss(pages, "b", restore="yes")
    assert listed(pages) == ["b", "a"]


def test_a_changed_final_leaves_the_list_and_can_be_doubted_afresh(pages):
    dismiss(pages, "b")
    for key in "ab":
        pages.rule("judge", item(key), label="maybe")
    assert listed(pages) == listed(pages, show="confirmed") == []
    save(pages, SAID | {"unsure": ("maybe", 0.5)})
    assert listed(pages) == ["b", "a"]


def test_settling_it_the_same_way_again_confirms_it(pages):
    pages.rule("judge", item("b"), label="yes")
    save(pages)
    assert (listed(pages), listed(pages, show="confirmed")) == (["a"], ["b"])


def test_a_final_that_changed_on_screen_is_not_confirmed_and_annotators_confirm_none(pages):
    before = item("b")
    pages.rule("judge", before, label="maybe")
    assert dismiss(pages, "b", revision=before.revision).status_code == 409
    assert dismiss(pages, "a", who="ann").status_code == 403
    assert dismiss(pages, "a", revision="x").status_code == 409


def test_an_item_discarded_during_the_search_gets_no_answer(pages):
    finals = list(Final.objects.select_related("item"))
    pages.rule("judge", fresh(item("b")), outcome="discarded")
    assert save(pages, finals=finals).checked == 3 and listed(pages) == ["a"]


def test_a_renamed_label_keeps_its_doubts_and_a_merge_ends_them(pages):
    Label.objects.filter(name="no").update(name="never", former_names=["no"])
    assert [each.answer for each in pages.get("judge", "doubts").context["page"]] == [{"label": "never"}] * 2
    Label.objects.filter(name="never").delete()
    Label.objects.filter(name="yes").update(former_names=["no", "never"])
    assert listed(pages) == []


def test_a_label_that_the_tagger_never_gives_is_named_and_not_doubted(pages):
    found = save(pages, dict.fromkeys(SAID, ("no", 0.99)))
    assert (found.open_doubts, found.never_given) == (0, ["yes"])


def test_a_long_list_is_paged_with_no_more_queries(pages, cast):
    def queries():
        listed(pages)
        with CaptureQueriesContext(connection) as made:
            listed(pages)
        return len(made)

    few, more = queries(), {f"m{n}": ("no", 0.81) for n in range(30)}
    cast.load(pages.project, [read_by(key, "yes", "yes") for key in more])
    save(pages, SAID | more)
    assert (queries(), len(listed(pages, page=2)), len(listed(pages, page="x"))) == (few, 7, 25)


def test_too_few_finals_are_refused_before_any_job(pages):
    reply = pages.post("manager", "doubts-search", folds=5, confidence=0.8)
    assert "at least 25 finals with different texts, and the project has 4. Settle 21 more" in reply.text
    assert pages.post("manager", "doubts-search", folds=1, confidence="nan").status_code == 409


def test_a_tagger_is_not_held_to_nested_spans_or_to_labels_that_it_lacks():
    def answer(*triples):
        return {"spans": [{"start": start, "end": end, "label": label} for start, end, label in triples]}

    spans, labels = (Question(key=name, kind_name=name).kind for name in ("spans", "labels"))
    bank, york, known = (0, 12, "ORG"), (8, 12, "LOC"), {"ORG", "LOC"}
    assert not contradicts(spans, answer(bank), answer(bank, york), known)
    assert not contradicts(spans, answer(york), answer((0, 12, "LAW")), known)
    assert contradicts(spans, answer(), answer(york), known)
    assert contradicts(spans, answer(bank), answer(york), known)
    assert not contradicts(labels, {"labels": ["a"]}, {"labels": ["a", "rare"]}, {"a", "b"})
    assert contradicts(labels, {"labels": ["a"]}, {"labels": ["a", "b"]}, {"a", "b"})
