import pytest

from apps.people.models import User
from apps.projects.models import Member, Project
from apps.releases.names import mask_names
from tests.apps.releases.conftest import settled


@pytest.mark.parametrize(
    "text",
    [
        "Tune on the dev split, or on dev data in `dev.jsonl`.",
        "There are train, dev and test.",
        "You will mark the span. Never mark titles.",
        "Ask a judge.",
    ],
)
def test_a_user_name_that_is_used_as_a_word_stays(text):
    assert mask_names(text, ["dev", "mark", "will", "judge"]) == (text, 0)


@pytest.mark.parametrize(
    "text", ["Ask {} the question.", "As {} decided.", "Write to @{}.", "{}'s ruling stands.", "Agreed with {}."]
)
@pytest.mark.parametrize("name", ["dev", "mark", "mira"])
def test_a_mention_of_the_person_goes(text, name):
    assert mask_names(text.format(name), [name]) == (text.format("[name]"), 1)


def test_released_guidelines_keep_words_that_are_also_user_names(cast, release):
    project = cast.project()
    Member.objects.create(project=project, user=User.objects.create(username="dev"), role="annotator")
    cast.load(project, [*settled(3), {"text": "I saw the cat"}])
    Project.objects.update(guidelines="Keep the dev split and a cat apart. Ask dev or cat about the ben rule.")
    made = release(project)
    assert (
        made.files["guidelines.md"]
        == "Keep the dev split and a cat apart. Ask [name] or [name] about the [name] rule.\n"
    )
    assert "3 user names replaced" in made.card
