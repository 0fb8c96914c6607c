from collections import Counter

import pytest

from apps.formats import registry
from apps.formats.records import Annotation, Layout, Record
from tests.apps.growth import lines_run


def steps(format, annotators, rows):
    """How many lines of Python the export runs."""
    layout = Layout(annotators=tuple(f"a{n}" for n in range(annotators)))
    records = [Record("Text", str(n), annotations=[Annotation("a1", {"label": "yes"})]) for n in range(rows)]
    return lines_run(lambda: b"".join(registry.write(iter(records), format=format, layout=layout, notes=Counter())))


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_row_takes_no_more_steps_for_annotators_who_did_not_read_it(format):
    steps(format, 3, 1)
    narrow, wide = (steps(format, annotators, 21) - steps(format, annotators, 1) for annotators in (3, 1000))
    assert wide < 2 * narrow
