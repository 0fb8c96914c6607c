import json

import pytest

from apps.corpus.models import Item
from apps.prompts import drafts
from apps.prompts import services as prompts
from apps.taggers.models import Abstention
from tests.apps.releases.conftest import settled

pytestmark = pytest.mark.once
GUIDELINES = "Say yes to praise. If in doubt, ask ben.\n\n> “Lovely” **yes**. A private note"


def freeze(cast, project):
    project.guidelines, project.shown_meta = GUIDELINES, ["email"]
    draft = drafts.current(project.question)
    draft.base, draft.address, draft.host = "big-model", "0" * 64, "gpu.internal"
    version = prompts.freeze(actor=cast.manager, draft=draft, activate=False)
    Abstention.objects.create(version=version, item=Item.objects.first(), reason="It gave no JSON.")
    return draft.parsed


def test_a_release_names_the_language_model_and_holds_its_prompt_cleaned_as_the_rest_is(cast, release):
    project = cast.project()
    rows = settled(30, lambda n: {"email": "someone@example.org"})
    for row, tagger in zip(rows, ("bot", "bot", "other"), strict=False):
        row["annotations"] = [{"annotator": "ann", "prelabel": {"tagger": tagger, "label": "no"}} | row["final"]]
    cast.load(project, rows)
    prompt = freeze(cast, project)
    made = release(project)
    assert "The suggestions came from bot (2 readings) and other (1 reading)." in made.methods
    assert "llm v1 is a language model (big-model), called at an OpenAI-compatible address" in made.methods
    card, published = made.files["models/llm-v1.md"], json.loads(made.files[made.manifest["models"][0]["prompt"]])
    assert prompt.digest[:12] in made.methods and prompt.digest[:12] in card
    assert "1 user name replaced" in card and "Learned from" not in card and "base_model" not in card
    assert [each["text"] for each in published["examples"]] == [each.text for each in prompt.examples] != []
    assert published["instructions"] == "Say yes to praise. If in doubt, ask [name].\n\n> “Lovely” **yes**"
    assert "llm-v1.prompt.json" in made.card
    assert "example.org" not in made.everything and "gpu.internal" not in made.everything

    Item.objects.filter(key=prompt.examples[0].key).update(state="discarded")
    without = release(project, "v2")
    assert "The prompt is not included" in without.files["models/llm-v1.md"]
    assert "models/llm-v1.prompt.json" not in without.files
