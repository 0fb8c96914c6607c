from apps.corpus.models import Item
from apps.prompts.models import FrozenPrompt, Setup, Trial
from apps.prompts.prompt import Prompt
from apps.questions.models import Question
from apps.taggers.models import FormerPrediction, Prediction, Version

READ = (Item.State.PARTIAL, Item.State.DISPUTE, Item.State.SENT_BACK, Item.State.FINAL)


def prompt_of(version: Version) -> Prompt | None:
    """None for a version of any other tagger."""
    frozen = FrozenPrompt.objects.filter(version=version).first()
    return frozen.parsed if frozen else None


def prompts_tried(question: Question) -> int:
    """How many pairs of a prompt and a model have answered items that people have read, in trials or in runs."""
    setups: list[Setup] = list(Trial.objects.filter(question=question, is_compared=True))
    for frozen in FrozenPrompt.objects.filter(version__question=question):
        on_read_items = {"version": frozen.version_id, "item__state__in": READ}
        if any(model.objects.filter(**on_read_items).exists() for model in (Prediction, FormerPrediction)):
            setups.append(frozen)
    return len({(each.address, each.base, each.parsed.digest) for each in setups})
