"""Running a stored version on items, with its weights kept warm between jobs."""

import gc
import hashlib
import json
import math
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from django.db import transaction

from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.gazetteer import lookup
from apps.gazetteer.matching import ALWAYS, Match
from apps.jobs.running import Run
from apps.people.models import User
from apps.questions import answers
from apps.questions.label_set import LabelSet
from apps.taggers import catalogue, probabilities, queries, services
from apps.taggers.models import Prediction, Version
from workers.nlp import contract
from workers.tasks import embedding
from workers.tasks.modules import module_of

ITEMS_PER_BATCH = 128
ANSWERS_CACHED = 20_000
_FEWEST_PER_BATCH, _STEPS_SHOWN = 8, 8


def spec(base: str, settings: Mapping[str, Any], folder: Path) -> contract.VersionSpec:
    return contract.VersionSpec(base, {key: value for key, value in settings.items() if key != "seed"}, folder)


@lru_cache(maxsize=2)
def loaded(key: uuid.UUID) -> contract.Predictor:
    version = Version.objects.get(key=key)
    module = module_of(version.tagger, version.question)
    tagger = module.load(spec(version.base, version.settings, version.folder))
    # Hide the model from the garbage collector, which would hold up tagging for a quarter of a second.
    gc.unfreeze()  # or a model that has since been dropped might never be freed
    gc.collect()
    gc.freeze()
    return tagger


@lru_cache(maxsize=2)
def remembered(key: uuid.UUID) -> dict[bytes, str]:
    """A version's recent answers, by a digest of their input, so that no text is kept.

    As JSON, which is a fraction of their size and gives the garbage collector nothing to walk through.
    """
    return {}


def _answers(version: Version, examples: Sequence[contract.Example]) -> list[contract.ScoredAnswer]:
    """A text that is repeated, with the same mention and matches, goes through the model once."""
    known = remembered(version.key)
    if len(known) > ANSWERS_CACHED:
        known.clear()
    digests = [hashlib.sha256(ascii(example).encode()).digest() for example in examples]
    new = {digest: example for digest, example in zip(digests, examples, strict=True) if digest not in known}
    made = dict(zip(new, loaded(version.key).predict(list(new.values())), strict=True)) if new else {}
    for digest, scored in made.items():
        if not scored.rationale:  # which may quote the text
            known[digest] = json.dumps([scored.answer, scored.score, scored.probabilities])
    return [
        contract.ScoredAnswer(*json.loads(known[digest])) if digest in known else made[digest] for digest in digests
    ]


def active_version(run: Run) -> Version:
    return queries.require_active(run.job.project)


def _with_former_names(version: Version, matches: Sequence[Match]) -> list[Match]:
    """Repeat each match under its label's other names, since a tagger knows only those that it was trained with."""
    spelt_otherwise = {each: label for each, label in version.labels_by_type.items() if each != label}
    return [
        *matches,
        *(
            replace(match, pattern=replace(match.pattern, label=former))
            for former, name in (version.question.current_names | spelt_otherwise).items()
            for match in matches
            if match.pattern.label == name and match.pattern.mode != ALWAYS
        ),
    ]


def without_unknown_labels(answer: Answer, labels: LabelSet) -> Answer:
    """A ready-made model may find types that the project has no label for. An answer that needs its label keeps it."""
    kind = labels.question.kind
    return kind.without(answer, [name for name in kind.labels_in(answer) if labels.find(name) is None]) or answer


def cleaned_answer(version: Version, item: Item, scored: contract.ScoredAnswer, labels: LabelSet) -> Answer:
    """A tagger's answer as it is stored: under the question's key, with today's labels."""
    kind = version.question.kind
    named = kind.renamed(kind.from_tagger(scored.answer), version.labels_by_type)
    return answers.clean(without_unknown_labels(named, labels), text=item.text, labels=labels)


def predict(version: Version, items: Sequence[Item], matches: Sequence[Sequence[Match]]) -> list[Prediction]:
    """Unsaved predictions. An item need not be saved either."""
    examples = [
        contract.Example(item.text, item.mention, matches=_with_former_names(version, found))
        for item, found in zip(items, matches, strict=True)
    ]
    if catalogue.named(version.tagger).embeds:
        examples = embedding.with_embeddings(examples, items, version.project, version.base)
    labels, predictions = LabelSet(version.question), []
    for item, found, scored in zip(items, matches, _answers(version, examples), strict=True):
        answer = cleaned_answer(version, item, scored, labels)
        made = Prediction(item_id=item.pk, answer=answer, score=scored.score, matches=lookup.as_json(found))
        made.probabilities, made.rationale = _under_todays_names(scored.probabilities, labels), scored.rationale
        predictions.append(made)
    return predictions


def _under_todays_names(given: dict[str, float] | None, labels: LabelSet) -> dict[str, float] | None:
    if not given:
        return None
    names = {name: found for name in given if (found := labels.find(name))}
    return probabilities.renamed({name: given[name] for name in names}, names, labels.question) or None


def current(version: Version, items: Sequence[Item]) -> tuple[list[Prediction], list[Prediction]]:
    """Each item's prediction under today's gazetteer, and those among them that had to be made anew."""
    own = queries.current_predictions(version).filter(item__in=[item.pk for item in items])
    stored = {each.item_id: each for each in own}
    matches = lookup.matches(version, items)
    stale = [
        place
        for place, (item, found) in enumerate(zip(items, matches, strict=True))
        if item.pk not in stored or stored[item.pk].matches != lookup.as_json(found)
    ]
    fresh = dict(zip(stale, predict(version, [items[n] for n in stale], [matches[n] for n in stale]), strict=True))
    return [fresh.get(place) or stored[item.pk] for place, item in enumerate(items)], list(fresh.values())


def update(run: Run, version: Version, items: Sequence[Item]) -> int:
    @contextmanager
    def saving(count: int) -> Iterator[None]:
        # Once the job is cancelled a label can be renamed, and these would bring its old name back.
        with transaction.atomic():
            run.confirm()
            yield

    return update_as(run.job.actor, version, items, saving)


def update_as(
    actor: User, version: Version, items: Sequence[Item], saving: Callable[[int], AbstractContextManager[None]]
) -> int:
    """Save new predictions for the items whose version, labels or matches have changed, and return their number.

    It includes the items on which another tagger's pre-label gives way to a prediction that was stored already.
    """
    updated: set[int] = set()
    ids = [item.pk for item in items]
    while fresh := current(version, items)[1]:
        with saving(len({prediction.item_id for prediction in fresh} - updated)):
            services.save_predictions(actor=actor, version=version, predictions=fresh)
        updated.update(prediction.item_id for prediction in fresh)
        # An entry saved while the model ran may have just been overwritten, so look at these once more.
        items = [item for item in items if item.pk in updated]
    if hidden := set(queries.hidden(version).filter(item__in=ids).values_list("item", flat=True)):
        with saving(len(hidden - updated)):
            services.show_stored(actor=actor, version=version, item_ids=hidden)
    return len(updated | hidden)


def batch_size(items: int) -> int:
    """Smaller for a small job, whose progress would otherwise stand still for most of its time."""
    return min(ITEMS_PER_BATCH, max(_FEWEST_PER_BATCH, math.ceil(items / _STEPS_SHOWN)))
