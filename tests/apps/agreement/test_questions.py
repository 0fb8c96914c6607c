import pytest

from apps.agreement.confusion import items_in_cell
from apps.agreement.coverage import Coverage
from apps.agreement.scoring import summarise
from apps.agreement.snapshot import Snapshot
from apps.agreement.table import Reading
from apps.annotation.models import Annotation
from apps.corpus.models import Item
from apps.projects.models import Project
from apps.questions.models import Question

READINGS = [
    ({"severity": "mild", "types": ["sexist"], "why": "a"}, {"severity": "mild", "types": ["sexist"], "why": "b"}),
    ({"severity": "strong", "types": ["racist"]}, {"severity": "mild", "types": ["sexist"], "why": "c"}),
    ({"severity": "none"}, {"severity": "mild", "types": ["racist"]}),
    ({"severity": "none", "types": []}, {"severity": "none", "types": []}),
    ({"severity": "strong"}, {"severity": "strong"}),
]


def store(cast, project, readings):
    items = [Item.objects.create(project=project, key=f"i{n}", text=f"Text {n}") for n in range(len(readings))]
    Annotation.objects.bulk_create(
        Annotation(project=project, item=item, annotator=person, answer=answer)
        for item, both in zip(items, readings, strict=True)
        for person, answer in zip((cast.ann, cast.ben), both, strict=True)
    )
    return items


@pytest.fixture
def study(cast):
    store(cast, project := cast.study(), READINGS)
    return project


def test_a_conditional_question_is_measured_among_those_who_were_asked(study):
    snapshot = Snapshot(study.about("types"))
    assert (snapshot.summary.items, snapshot.summary.measures["observed"].value) == (2, 0.5)
    assert snapshot.table.coverage == Coverage(5, not_asked=2, not_applicable=1, ruled_out=2, items_never_asked=1)
    assert len(snapshot.table.answer_texts) == 2
    assert len(list(items_in_cell(snapshot.question, frozenset(["sexist", "racist"])))) == 1


def test_other_readings_are_measured_by_the_same_rule(study):
    items = [[Reading(n, "a", first), Reading(n, "b", second)] for n, (first, second) in enumerate(READINGS)]
    types = study.about("types")
    assert summarise(types.question, items).measures == Snapshot(types).summary.measures


def test_a_changed_condition_changes_the_figures(study):
    assert Snapshot(study.about("types")).summary.items == 2
    Question.objects.filter(key="types").update(when={})
    assert Snapshot(Project.objects.get().about("types")).summary.items == 3


def test_a_prelabel_counts_only_for_its_own_question(study):
    Annotation.objects.update(prelabel={"severity": "mild", "by_question": {"severity": {"tagger": "t"}}})
    assert Snapshot(study.about("severity")).table.is_assisted.all()
    assert not Snapshot(study.about("types")).table.is_assisted.any()


def test_free_text_has_no_agreement(study):
    snapshot = Snapshot(study.about("why"))
    assert snapshot.summary.measures["alpha"].reason.startswith("Free text has no agreement")
    assert snapshot.table.coverage == Coverage(3, passed_over=7)
