"""The work that a page takes is counted in lines of Python run, which a busy machine does not change."""

import pytest

from apps.corpus.models import Item
from tests.apps import growth
from tests.apps.pages import Pages, read_by

pytestmark = pytest.mark.once


def lines_run(visit):
    """On a second visit, when templates are compiled."""
    assert visit().status_code == 200
    return growth.lines_run(visit)


def test_a_span_dispute_takes_work_in_step_with_its_words(cast):
    pages = Pages(cast, items=0, task="spans", labels=("PER", "LOC"))

    def work(words):
        names = range(0, 5 * words, 25)
        given = [[{"start": at, "end": at + 4, "label": label} for at in names] for label in ("PER", "LOC")]
        annotations = [{"annotator": f"a{n}", "spans": spans} for n, spans in enumerate(given)]
        cast.load(pages.project, [{"id": str(words), "text": "Word " * words, "annotations": annotations}])
        return lines_run(lambda: pages.get("judge", "adjudicate-item", Item.objects.get(key=str(words))))

    assert work(4000) < 2 * work(2000)


@pytest.mark.parametrize(("who", "route"), [("judge", "adjudicate-item"), ("ann", "label")])
def test_a_label_adds_little_to_a_page(cast, who, route):
    def work(count):
        pages = Pages(cast, items=0, slug=f"of-{count}", labels=[f"L{n}" for n in range(count)])
        cast.load(pages.project, [read_by("1", "L1", "L2"), read_by("2")])
        item = Item.objects.get(project=pages.project, key="1") if who == "judge" else None
        return lines_run(lambda: pages.get(who, route, item))

    # Reading a label's row from the database takes most of these. Drawing it from a template takes thousands.
    assert (work(500) - work(4)) / 496 < 300
