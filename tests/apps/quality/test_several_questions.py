import pytest
from django.urls import reverse

from apps.adjudication import services as adjudication
from apps.agreement.snapshot import Snapshot
from apps.annotation.models import Annotation, Purpose
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.quality.annotators import queries, stats
from apps.quality.calibration.services import end_round, start_round
from apps.quality.doubts import services as doubts
from apps.quality.doubts.queries import current_doubts
from apps.quality.models import OutOfFold
from apps.quality.serving import gold, ranking
from apps.quality.serving.queries import gold_results
from apps.quality.serving.services import change_serving
from apps.taggers.models import Prediction

NONE, MILD = {"severity": "none"}, {"severity": "mild", "types": ["sexist"]}
RACIST = MILD | {"types": ["racist"]}


@pytest.fixture
def project(cast):
    return cast.study()


def line(key, final=None, source="imported", **by_name):
    annotations = [{"annotator": name, "answers": answer} for name, answer in by_name.items()]
    final = final and {"answers": final, "source": source}
    return {"id": key, "text": f"Text {key}", "annotations": annotations, "final": final}


def item(key):
    return Item.objects.get(key=key)


def get(cast, who, route, *arguments, **query):
    return cast.client(who).get(reverse(route, args=["study", *arguments]), query, follow=True)


def record(project, key, person):
    return stats.team(Snapshot(project.about(key))).of(person)


def test_a_record_counts_each_question_among_those_who_answered_it(cast, project):
    cast.load(project, [line("a", ann=MILD, ben=RACIST | {"why": "So"}), line("b", ann=MILD, ben=NONE)])
    severity, types = (record(project, key, cast.ann) for key in ("severity", "types"))
    assert (severity.with_others.n, severity.with_others.value) == (2, 0.5)
    assert (types.answers, types.with_others.n, types.with_others.value) == (2, 1, 0)
    for key in ("severity", "types", "why"):
        everyone = get(cast, cast.manager, "annotators", question=key).text
        assert f"/annotators/{cast.ben.pk}/?question={key}" in everyone
        for page in (everyone, get(cast, cast.manager, "annotators-person", cast.ben.pk, question=key).text):
            assert ("Free text is never scored" in page) == (key == "why")
    assert get(cast, cast.judge, "likely-label", item("b").pk, question="types").text == ""


def test_only_what_an_adjudicator_decided_is_a_yardstick(cast, project):
    rows = [line("ruled", ann=MILD, ben=RACIST), line("voted", RACIST, "majority", ann=MILD, ben=RACIST, cat=RACIST)]
    cast.load(project, rows)
    ruling = {"item_id": item("ruled").pk, "revision": item("ruled").revision, "outcome": "settled", "answer": MILD}
    adjudication.rule(actor=cast.judge, project=project, **ruling)
    severity, types = (record(project, key, cast.ann) for key in ("severity", "types"))
    assert (severity.with_finals.n, severity.own_finals, types.with_finals.n, types.with_finals.value) == (0, 2, 1, 1)
    assert [list(queries.trusted_finals(project.about(key))) for key in ("severity", "types")] == [
        [],
        [item("ruled").pk],
    ]


def test_gold_is_checked_on_the_questions_that_both_answer(cast, project):
    cast.load(project, [line("g", MILD | {"why": "One"})])
    gold.mark(actor=cast.manager, project=project, item_id=item("g").pk, is_gold=True)
    for person, answer in ((cast.ann, MILD | {"why": "Two"}), (cast.ben, RACIST), (cast.cat, NONE)):
        Annotation.objects.create(
            project=project, item=item("g"), annotator=person, answer=answer, purpose=Purpose.GOLD
        )
    [result] = gold_results(project, [item("g")])
    assert (result.matched, result.made, result.missed) == (1, 3, {"severity": 1, "types": 1})
    assert [record(project, key, cast.cat).with_gold.n for key in ("severity", "types", "why")] == [1, 0, 0]
    assert "1 differs on types" in get(cast, cast.manager, "gold").text


def test_neither_a_rules_final_nor_free_text_can_be_gold(cast, project):
    voted = line("voted", MILD, "majority", ann=MILD, ben=MILD, cat=NONE)
    voted["final"]["gold"] = True
    cast.load(project, [voted, line("words", {"why": "So"}), line("fit", NONE)])
    assert list(gold.candidates(project).values_list("item__key", flat=True)) == ["fit"] and not item("voted").is_gold
    for key, reason in (("voted", "A rule made"), ("words", "Free text")):
        with pytest.raises(Refused, match=reason):
            gold.mark(actor=cast.manager, project=project, item_id=item(key).pk, is_gold=True)


def test_a_round_has_agreement_per_question_and_shows_which_differ(cast, project):
    cast.items(project, 2)
    start_round(actor=cast.manager, project=project, items=2)
    for person, answers in ((cast.ann, (MILD, NONE | {"why": "One"})), (cast.ben, (RACIST, NONE | {"why": "Two"}))):
        for answer in answers:
            cast.label_next(person, project, **answer)
    end_round(actor=cast.manager, project=project, number=1)
    page = get(cast, cast.ann, "calibration-round", 1)
    figures = [(each["question"].key, each["summary"].items, each["differing"]) for each in page.context["questions"]]
    assert figures == [("severity", 2, 0), ("types", 1, 1)] and page.context["differing"] == 1
    assert page.text.count("data-differs") == 1 and 'data-differs="types"' in page.text and "Two" in page.text
    [(_, cells, annotators)] = get(cast, cast.ann, "calibration").context["rows"]
    assert (cells[0][1].value, len(cells), annotators) == (1, 2, 2)


def search(cast, project, key, value):
    answered = [doubts.Answered(final, {key: value}, 0.9) for final in Final.objects.select_related("item")]
    # A tagger is doubted only about labels that it gives.
    answered[-1] = answered[-1]._replace(answer={key: answered[-1].final.answer[key]})
    doubts.save_search(actor=cast.manager, project=project.about(key), tagger="t", answered=answered, confidence=0.8)


def accept(cast, key, question):
    url = reverse("doubts-accept", args=["study", item(key).pk], query={"question": question})
    return cast.client(cast.judge).post(url, {"revision": item(key).revision}, follow=True)


def test_each_question_has_its_doubts_and_accepting_one_leaves_the_others(cast, project):
    cast.load(project, [line("a", MILD | {"why": "So"}), line("b", MILD)])
    search(cast, project, "severity", "none")
    search(cast, project, "types", ["racist"])
    assert OutOfFold.objects.count() == 4
    assert "Settled “types” of item a" in accept(cast, "a", "types").text
    assert item("a").final.answer == RACIST | {"why": "So"} and not current_doubts(project.about("types"))
    assert [each.is_open for each in current_doubts(project.about("severity"))] == [True]
    assert "That rules out types, which" in get(cast, cast.judge, "doubts", question="severity").text
    assert "That rules out types." in accept(cast, "a", "severity").text
    assert (item("a").final.answer, item("a").final.source) == (NONE | {"why": "So"}, "adjudicated")
    assert "No tagger answers" in get(cast, cast.judge, "doubts", question="why").text


def test_a_doubt_cannot_be_accepted_if_more_needs_deciding(cast, project):
    voted = line("voted", MILD | {"severity": "strong"}, "majority", ann=MILD, ben=NONE)
    cast.load(project, [line("raises", NONE), voted, line("c", NONE), line("d", MILD | {"severity": "strong"})])
    answered = [doubts.Answered(final, {"severity": "mild"}, 0.9) for final in Final.objects.order_by("pk")[:2]]
    answered += [doubts.Answered(final, final.answer, 0.9) for final in Final.objects.order_by("pk")[2:]]
    focused = project.about("severity")
    doubts.save_search(actor=cast.manager, project=focused, tagger="t", answered=answered, confidence=0.8)
    assert [row["may_accept"] for row in get(cast, cast.judge, "doubts").context["rows"]] == [False, False]
    with pytest.raises(Refused, match="Look again"):
        doubts.accept(actor=cast.judge, project=focused, item_id=item("voted").pk, revision=item("voted").revision)


def test_the_chosen_questions_scores_order_the_items(cast, project):
    items, (severity, types, _) = cast.items(project, 2), project.question_list
    for question, scores in ((severity, (0.1, 0.9)), (types, (0.9, 0.1))):
        for each, score in zip(items, scores, strict=True):
            answer = {question.key: MILD[question.key]}
            Prediction.objects.create(item=each, question=question, answer=answer, score=score, is_prelabel=True)
    settings = {"third_reading": False, "serves_uncertain": True, "random_percent": 0, "quotas": {}}
    for key, first in (("", "i0"), ("types", "i1")):
        change_serving(actor=cast.manager, project=project, uncertain_key=key, **settings)
        ranking.rank_items(actor=cast.manager, project=project, progress=lambda *step: None)
        assert Item.objects.order_by("rank")[0].key == first
    assert "against later finals, on types" in get(cast, cast.manager, "serving").text
    with pytest.raises(Refused, match="no question “why”"):
        change_serving(actor=cast.manager, project=project, uncertain_key="why", **settings)
