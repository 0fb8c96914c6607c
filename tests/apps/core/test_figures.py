import pytest
from django.template.loader import render_to_string

from apps.core.wording import fixed
from apps.taggers.tables import as_lines


@pytest.mark.parametrize(("number", "shown"), [(1234.5, "1,234.50"), (0, "0.00"), (-0.001, "0.00"), (None, "")])
def test_a_figure_has_fixed_decimals(number, shown):
    assert fixed(number, 2) == shown


def test_a_page_and_the_terminal_round_a_tie_alike():
    row = {"model": "Classifier", "auc": 0.965, "precision": 0.125, "recall": 1, "f1": 0.5, "ci": None, "n": 30}
    tables = [{"title": "a against b", "positives": 20, "n": 30, "rows": [row]}]
    for text in (render_to_string("taggers/_tables.html", {"tables": tables}), "".join(as_lines(tables))):
        assert "0.96" in text and "0.12" in text
