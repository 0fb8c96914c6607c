import random
from collections import Counter

import pytest
from django.db import connection

from apps.core.db import summaries
from apps.core.db.indexes import install_indexes
from apps.core.db.raw_sql import run
from apps.corpus import queries
from apps.corpus.models import Final, Item

LABELS = ["1", "null", "it's", "北京"]


def check(project):
    items, finals = Item.objects.filter(project=project), Final.objects.filter(project=project).order_by("pk")
    assert queries.state_counts(project) == Counter(item.state for item in items)
    assert queries.source_counts(project) == Counter(final.source for final in finals)
    for turn in Item.Turn:
        assert queries.free_count(project, turn) == sum((item.turn, item.closed_to) == (turn, "") for item in items)
    for label in LABELS:
        having = [final.pk for final in finals if label in project.question.kind.labels_in(final.answer)]
        assert queries.finals_with_label(project, label, after=0, limit=99) == having
        assert queries.finals_with_label(project, label, after=min(having, default=0), limit=2) == having[1:3]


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


def test_a_table_that_lost_its_triggers_is_counted_anew(cast):
    if not summaries.are_kept():
        pytest.skip(f"{connection.vendor} counts the rows themselves")
    project = cast.project()
    run(f"DROP TRIGGER {summaries.ITEMS.name}_insert")
    cast.items(project, 3)
    assert not queries.state_counts(project)
    install_indexes()
    assert queries.state_counts(project) == {"new": 3}
