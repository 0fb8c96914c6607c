import random
from collections import Counter, defaultdict
from itertools import combinations, product

import pytest

from apps.agreement import confusion
from apps.agreement.snapshot import Snapshot
from apps.corpus.models import Item


def plain_cells(readings):
    """The definition, one pair of readings at a time."""
    for first, second in combinations(readings, 2):
        if not first and not second:
            yield frozenset([confusion.NOTHING])
        yield from (frozenset([label]) for label, _ in first & second)
        differences = defaultdict(lambda: ([], []))
        for side, units in enumerate((first - second, second - first)):
            for label, place in units:
                differences[place][side].append(label)
        for ours, theirs in differences.values():
            yield from map(frozenset, product(ours or [confusion.NOTHING], theirs or [confusion.NOTHING]))


@pytest.mark.parametrize("task", ["multilabel", "spans"])
def test_each_cell_has_the_count_and_the_items_of_its_definition(cast, monkeypatch, task):
    monkeypatch.setattr(confusion, "_ITEMS_AT_ONCE", 16)
    project, chance = cast.project(task, tuple("abcd")), random.Random(0)

    def answer():
        if task == "multilabel":
            return {"labels": chance.sample("abcd", chance.randrange(4))}
        extents = chance.sample([(0, 1), (0, 2), (3, 4)], chance.randrange(3))
        return {"spans": [{"start": start, "end": end, "label": chance.choice("abcd")} for start, end in extents]}

    items = [[answer() for _ in range(chance.randint(1, 4))] for _ in range(60)]
    annotations = ([{"annotator": f"a{n}", **each} for n, each in enumerate(item)] for item in items)
    cast.load(project, [{"text": f"text {n}", "annotations": each} for n, each in enumerate(annotations)])
    ids = Item.objects.order_by("pk").values_list("pk", flat=True)
    units = project.question.kind.units
    cells = {pk: Counter(plain_cells(list(map(units, item)))) for pk, item in zip(ids, items, strict=True)}
    expected = sum(cells.values(), Counter())
    assert confusion.confusion(Snapshot(project)) == expected
    for cell in [*expected, frozenset(["unknown"])]:
        assert list(confusion.items_in_cell(project.question, cell)) == [pk for pk in cells if cell in cells[pk]]
