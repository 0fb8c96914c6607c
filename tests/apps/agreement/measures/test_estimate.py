import math

import pytest

from apps.agreement.measures.estimate import Estimate


def test_a_value_is_written_with_its_interval():
    assert Estimate(0.81, (0.77, 0.85), None, 40).as_json() == {"value": 0.81, "ci": [0.77, 0.85]}


def test_an_undefined_figure_is_written_with_its_reason():
    assert Estimate.undefined("Too few.", 0).as_json() == {"value": None, "reason": "Too few."}


@pytest.mark.parametrize(
    ("value", "ci"),
    [(math.nan, (0, 1)), (0.5, None), (0.5, (0.6, 0.7)), (0.5, (0, math.inf)), (0.5, (math.nan, 1)), (None, None)],
)
def test_a_figure_that_does_not_say_what_it_rests_on_is_refused(value, ci):
    with pytest.raises(ValueError, match="needs a"):
        Estimate(value, ci, None, 10)
