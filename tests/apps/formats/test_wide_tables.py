from collections import Counter

from apps.formats import registry
from apps.formats.records import Annotation, Layout, Record
from tests.apps.growth import lines_run


def steps(annotators, rows):
    """How many lines of Python the export runs."""
    layout = Layout(annotators=tuple(f"a{n}" for n in range(annotators)))
    records = [Record("Text", str(n), annotations=[Annotation("a1", {"label": "yes"})]) for n in range(rows)]
    return lines_run(lambda: b"".join(registry.write(iter(records), format="csv", layout=layout, notes=Counter())))


def test_a_row_takes_no_more_steps_for_annotators_who_did_not_read_it():
    steps(3, 1)
    narrow, wide = (steps(annotators, 21) - steps(annotators, 1) for annotators in (3, 1000))
    assert wide < 2 * narrow
