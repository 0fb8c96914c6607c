import pytest

from apps.questions.templatetags.answers import palette

pytestmark = pytest.mark.once


@pytest.mark.parametrize(
    ("task", "count", "keys", "first"),
    [
        ("classify", 23, "1234567890qwtyiohjklzxb", "L0"),
        ("classify", 24, "1234567890", "L10"),
        ("spans", 11, "1234567890", "L10"),
    ],
)
def test_where_keys_run_out_only_digits_stay_and_the_suggested_label_leads(cast, task, count, keys, first):
    project = cast.project(task=task, labels=[f"L{n}" for n in range(count)])
    offered = palette(project.question, None, ["L10"])
    assert "".join(key for _, _, key in offered.labels) == keys
    assert (offered.labels[0][0].name, offered.has_finder) == (first, first == "L10")
