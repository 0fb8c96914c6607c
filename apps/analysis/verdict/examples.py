"""Items to read, each with the people's answers and the tagger's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from apps.analysis.verdict.pairing import ABSTAINED, Pairing
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.taggers.models import Abstention, FormerPrediction, Prediction
from apps.taggers.sources import Source


@dataclass(frozen=True)
class Example:
    item: Item
    people: list[tuple[Answer, list[str]]]  # each answer with those who gave it, the commonest first
    tagger: Answer | None  # None: it abstained
    why: str  # its rationale, or why its reply was no answer


def examples(source: Source, pairing: Pairing, ids: Sequence[int]) -> list[Example]:
    readings = pairing.readings.of_items(is_shown := pairing.readings.among(ids))
    users = User.objects.only("username").in_bulk(readings.person.tolist())
    items, rationales = Item.objects.filter(project=source.question.project).in_bulk(ids), _rationales(source, ids)
    reasons = dict(Abstention.objects.filter(version=source.version, item__in=ids).values_list("item", "reason"))
    found = []
    for pk, own in zip(readings.items.tolist(), pairing.tagger[is_shown].tolist(), strict=True):
        groups: dict[int, list[str]] = {}
        for at in np.flatnonzero(readings.item == pk):
            groups.setdefault(int(readings.answer[at]), []).append(users[int(readings.person[at])].username)
        people = [(readings.answers[code], sorted(names)) for code, names in groups.items()]
        answer = None if own == ABSTAINED else readings.answers[own]
        # An out-of-fold answer may differ from the stored one, which is what the rationale argues for.
        why = next((text for stored, text in rationales.get(pk, []) if stored == answer), reasons.get(pk, ""))
        if pk in items:
            found.append(Example(items[pk], sorted(people, key=lambda each: -len(each[1])), answer, why))
    return found


def _rationales(source: Source, ids: Sequence[int]) -> dict[int, list[tuple[Answer, str]]]:
    found: dict[int, list[tuple[Answer, str]]] = {}
    question = source.question
    for model in (Prediction, FormerPrediction) if source.version else (Prediction,):
        rows = model.objects.filter(source.rows, item__in=ids, rationale__isnull=False)
        for item, answer, text in rows.values_list("item", "answer", "rationale"):
            found.setdefault(item, []).append((question.kind.renamed(answer, question.current_names), text or ""))
    return found
