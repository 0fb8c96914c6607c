from types import SimpleNamespace

import pytest

from workers.nlp.contract import Example, ModelError, ScoredAnswer
from workers.tasks.modules import _Plugin

pytestmark = pytest.mark.once


def test_a_plugins_prediction_is_kept_only_if_an_import_would_take_it(cast):
    question = cast.project().question

    def predicted(**details):
        predictor = SimpleNamespace(predict=lambda examples: [ScoredAnswer({"label": "yes"}, **details)])
        return _Plugin(SimpleNamespace(name="mine", package="ours 1"), question.pk, predictor).predict([Example("Hi")])

    assert predicted(probabilities={"yes": 0.7, "no": 0.3})[0].probabilities == {"yes": 0.7, "no": 0.3}
    with pytest.raises(ModelError, match=r"plug-in ours 1 gave probabilities .* add up to 1\.4"):
        predicted(probabilities={"yes": 0.7, "no": 0.7})
    with pytest.raises(ModelError, match="rationale of over 20,000"):
        predicted(rationale="a" * 20_001)
