import pytest

from apps.core.errors import Refused
from apps.taggers import catalogue


@pytest.mark.parametrize(
    ("task", "names"),
    [
        ("address", ["address", "slot-fill"]),
        ("rhetoric", ["classifier", "learner"]),
        ("multilabel", ["classifier", "learner"]),
        ("spans", ["tybert", "ner"]),
    ],
)
def test_a_question_is_offered_its_tasks_own_taggers_or_else_those_for_its_kind(cast, task, names):
    project = cast.project(task, () if task in ("address", "rhetoric") else ("a", "b"))
    assert [tagger.name for tagger in catalogue.for_question(project.question)] == names


@pytest.mark.parametrize(
    ("tagger", "settings", "message"),
    [
        ("address", {"words": "S1"}, "no setting “words”"),
        ("slot-fill", {"words": "S4"}, "Choose from: S1, S2, S3"),
        ("tybert", {"recipe": "best"}, "recipe cannot be “best”"),
        ("tybert", {"lambda": 2}, "lambda must be a number from 0 to 1"),
        ("ner", {"batch_size": 0}, "batch_size must be a whole number from 1"),
        ("ner", {"learning_rate": "nan"}, "learning_rate must be a number"),
        ("ner", {"seed": None}, "seed must be a whole number"),
    ],
)
def test_a_wrong_setting_is_refused(tagger, settings, message):
    with pytest.raises(Refused, match=message):
        catalogue.named(tagger).parse_settings(settings)
