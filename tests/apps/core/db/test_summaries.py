import random
from collections import Counter

import pytest
from django.db import connection

from apps.core.db import summaries
from apps.core.db.indexes import install_indexes
from apps.core.db.json_conditions import HasLabel
from apps.core.db.raw_sql import run
from apps.corpus import queries
from apps.corpus.models import Final, Item
from apps.taggers import sources
from apps.taggers.models import Prediction

LABELS = ["1", "null", "it's", "北京"]


def check(project):
    items, finals = Item.objects.filter(project=project), Final.objects.filter(project=project).order_by("pk")
    assert queries.state_counts(project) == Counter(item.state for item in items)
    assert queries.source_counts(project) == Counter(final.source for final in finals)
    for turn in Item.Turn:
        assert queries.free_count(project, turn) == sum((item.turn, item.closed_to) == (turn, "") for item in items)
    for label in LABELS:
        having = [final.pk for final in finals if label in project.question.kind.labels_in(final.answer)]
        assert queries.finals_with_label(project.question, label, after=0, limit=99) == having
        assert queries.finals_with_label(project.question, label, after=min(having, default=0), limit=2) == having[1:3]


@pytest.mark.parametrize("task", ["classify", "multilabel", "spans"])
def test_counts_are_those_of_the_rows_whatever_writes_them(cast, task):
    chance = random.Random(0)
    projects = [cast.project(slug=slug, task=task, labels=LABELS) for slug in ("one", "other")]
    items = [item for project in projects for item in cast.items(project, 12)]

    def answer():
        names = chance.choices(LABELS, k=chance.randrange(4))
        spans = [{"start": at, "end": at + 1, "label": name} for at, name in enumerate(names)]
        answers = {"classify": {"label": chance.choice(LABELS)}, "multilabel": {"labels": sorted(set(names))}}
        return answers.get(task, {"spans": spans})

    for _ in range(6):
        some = Item.objects.filter(pk__in=[item.pk for item in chance.sample(items, 8)])
        some.update(state=chance.choice(["final", "dispute"]), turn=None)
        for item in chance.sample(items, 8):
            values = {"answer": answer(), "source": chance.choice(Final.Source.values), "project": item.project}
            Final.objects.update_or_create(item=item, defaults=values)
        reopened = Item.objects.filter(pk__in=[item.pk for item in chance.sample(items, 3)])
        reopened.update(state="partial", turn=chance.choice(Item.Turn.values), closed_to=chance.choice(["", ",1,"]))
        items.pop(chance.randrange(len(items))).delete()
        for project in projects:
            check(project)


@pytest.mark.parametrize(
    ("path", "value", "decoy"),
    [
        ((), lambda label: label, ["no"]),
        (("*",), lambda label: ["maybe"] * 11 + [label], [{"label": "no"}]),
        (("*", "label"), lambda label: [{"label": label, "note": "no", "more": {"label": "no"}}], [["no"], "no"]),
        (("the_spans", "*", "label"), lambda label: {"the_spans": [{"label": label}], "links": [{"label": "no"}]}, 1),
        (None, lambda label: label, None),
    ],
)
def test_only_a_questions_own_labels_are_found(cast, monkeypatch, path, value, decoy):
    project = cast.project()
    question = project.question
    question.key = "q-1"
    monkeypatch.setattr(type(question.kind), "label_path", path)
    answers = [{"q-1": value("yes"), "why": "no", "q": value("no")}, {"q-1": value("no")}, {"q-1": decoy}]
    yes, no, _ = (
        Final.objects.create(item=item, project=project, answer=answer, source="imported").pk
        for item, answer in zip(cast.items(project, 3), answers, strict=True)
    )
    for label, item in (("yes", yes), ("no", no)):
        expected = [] if path is None else [item]
        assert [final.pk for final in Final.objects.filter(HasLabel("answer", question, label))] == expected
        assert queries.finals_with_label(question, label, after=0, limit=9) == expected


def test_set_apart_finals_are_found_under_the_questions_key_and_by_their_index(cast):
    project = cast.project("address", labels=())
    cast.load(project, [{"text": "Sam", "mention": {"start": 0, "end": 3}, "label": "not a name"}])
    assert queries.set_apart_count(project) == 1 and not queries.usable_finals(project)
    if connection.vendor == "sqlite":
        assert "final_tally (project_id=? AND source=? AND <expr>=?)" in queries.set_apart_finals(project).explain()
    project.question.key = "other"
    assert queries.set_apart_count(project) == 0 and queries.usable_finals(project).count() == 1


def test_predictions_are_counted_whatever_writes_them(cast):
    chance, projects = random.Random(0), [cast.project(slug=slug) for slug in ("one", "other")]
    for _ in range(4):
        for project in projects:
            made = [{"tagger": name, "label": "no", "version": chance.choice([None, 0, 2])} for name in "aab"]
            cast.load(project, [{"id": n, "text": f"T{n}", "predictions": chance.sample(made, 2)} for n in range(5)])
        some = chance.sample(list(Prediction.objects.values_list("pk", flat=True)), 6)
        Prediction.objects.filter(pk__in=some[:3]).update(is_prelabel=False)
        Prediction.objects.filter(pk__in=some[3:]).delete()
        for question in (project.question for project in projects):
            rows = Prediction.objects.filter(question=question).values_list(*sources.Group._fields[:-1])
            assert {group[:-1]: group.size for group in sources.groups_of(question)} == Counter(rows)


@pytest.mark.once  # PostgreSQL has no summaries
def test_a_table_that_lost_its_triggers_is_counted_anew(cast):
    project = cast.project()
    run(f"DROP TRIGGER {summaries.ITEMS.name}_insert")
    cast.items(project, 3)
    assert not queries.state_counts(project)
    install_indexes()
    assert queries.state_counts(project) == {"new": 3}
