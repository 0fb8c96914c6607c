import pytest

from apps.core.errors import Refused
from apps.questions import answers
from apps.questions.label_set import LabelSet

pytestmark = pytest.mark.django_db


def test_a_span_with_a_further_field_is_refused(cast):
    labels = LabelSet(cast.project(task="spans", labels=("LOC",)).question)
    span = {"start": 0, "end": 4, "label": "LOC"}
    assert answers.clean({"spans": [span]}, text="Oslo", labels=labels) == {"spans": [span]}
    with pytest.raises(Refused, match="“note” cannot be stored"):
        answers.clean({"spans": [span | {"note": "a city"}]}, text="Oslo", labels=labels)
