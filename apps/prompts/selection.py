"""Which items a model is asked about, and in what order."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.annotation.models import Annotation
from apps.core.wording import counted
from apps.corpus.models import Final, Item
from apps.corpus.withholding import withheld_ids
from apps.formats.records import Answer
from apps.prompts.models import Setup
from apps.prompts.options import READ_ONLY, WITHOUT_FINAL, Options
from apps.prompts.queries import READ
from apps.questions import answers
from apps.questions.models import Question
from apps.taggers import queries as taggers
from apps.taggers.catalogue import LLM
from apps.taggers.models import Prediction, Version

TRIAL_SIZE = 20
# Each follows a count of items.
WITHHELD = "sampled from a review queue, whose posts are never sent out"
SHOWN = "that the prompt shows"
RULED_OUT = "to which the question does not apply, by the model’s or people’s earlier answers"
UNFIT = "without the parts that the question is about"


class Candidate(NamedTuple):
    pk: int
    key: str
    is_read: bool


@dataclass
class Selection:
    items: list[Candidate] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)

    def left_out_lines(self) -> list[str]:
        return [f"Left out: {counted(count, 'item')} {reason}." for reason, count in self.left_out.items()]


def usable(question: Question) -> QuerySet[Item]:
    return taggers.with_text(question.project).exclude(state=Item.State.DISCARDED)


def due(
    question: Question, setup: Setup, version: Version | None, options: Options, *, assume_applies: bool = False
) -> Selection:
    """What a run has yet to ask. `version` is the one that has this setup, if any has."""
    items = usable(question)
    if options.items == READ_ONLY:
        items = items.filter(state__in=READ)
    elif options.items == WITHOUT_FINAL:
        # With gold items, which annotators could otherwise tell by their lack of a pre-label.
        items = items.filter(~Q(state=Item.State.FINAL) | Q(is_gold=True))
    if version and options.asks_again:
        items = items.filter(~Exists(taggers.current_predictions(version).filter(item=OuterRef("pk"))))
    elif version:
        items = taggers.unanswered(version, items)
    return _select(question, setup, items, assume_applies=assume_applies)


def _select(question: Question, setup: Setup, items: QuerySet[Item], *, assume_applies: bool = False) -> Selection:
    withheld = withheld_ids(Q(item__project=question.project)) if setup.address else set()
    applying = _applying(question, setup.base) if question.when and not assume_applies else None
    shown, kind, found = set(setup.parsed.item_keys), question.kind, Selection()
    for pk, key, state, parts in items.order_by("pk").values_list("pk", "key", "state", "parts").iterator():
        if pk in withheld:
            found.left_out[WITHHELD] += 1
        elif key in shown:
            found.left_out[SHOWN] += 1
        elif applying is not None and pk not in applying:
            found.left_out[RULED_OUT] += 1
        elif not kind.can_be_asked(parts):
            found.left_out[UNFIT] += 1
        else:
            found.items.append(Candidate(pk, key, state in READ))
    return found


def _applying(question: Question, base: str) -> set[int]:
    """The items on which this model's earlier answers, or any one person's, meet the question's condition."""
    project, by_model = question.project, defaultdict[int, Answer](dict)
    conditions = {key for each in project.question_list for key in each.when}
    earlier = Version.objects.filter(project=project, question__key__in=conditions, tagger=LLM.name, base=base)
    for item, answer in Prediction.objects.filter(version__in=earlier).values_list("item", "answer").iterator():
        by_model[item] |= answer
    given = chain(
        ((item, answers.applicable(answer, project)) for item, answer in by_model.items()),
        Final.objects.filter(project=project).values_list("item", "answer").iterator(),
        Annotation.objects.filter(project=project, is_current=True).values_list("item", "answer").iterator(),
    )
    return {item for item, answer in given if answers.applies(question, answer, project)}


def _place(question: Question, item: Candidate) -> int:
    return question.project.draw("llm", item.key, 2**62)


def in_order(question: Question, items: Sequence[Candidate]) -> list[int]:
    """First those that a verdict rests on. The rest are in random order, so that a capped run reads a random part."""
    is_unassisted = question.project.is_unassisted

    def order(item: Candidate) -> tuple[bool, bool, int]:
        return not item.is_read, item.is_read and not is_unassisted(item.key), _place(question, item)

    return [item.pk for item in sorted(items, key=order)]


def for_trial(question: Question, setup: Setup) -> list[int]:
    """The same for every prompt. Outside the unassisted share if possible, or tuning would wear out the verdict."""
    is_unassisted, items = question.project.is_unassisted, usable(question)
    found = _select(question, setup, items.filter(state__in=READ)).items
    if len(found) < TRIAL_SIZE:
        found = _select(question, setup, items).items
    best = heapq.nsmallest(
        TRIAL_SIZE, found, key=lambda item: (not item.is_read, is_unassisted(item.key), _place(question, item))
    )
    return [item.pk for item in best]


def first(question: Question, setup: Setup) -> Item | None:
    """An item with which to show a whole request."""
    items = usable(question).exclude(key__in=setup.parsed.item_keys).order_by("pk")
    withheld = withheld_ids(Q(item__project=question.project)) if setup.address else set()
    fitting = (
        each for each in items.iterator(100) if each.pk not in withheld and question.kind.can_be_asked(each.parts)
    )
    return next(fitting, None)


def load(question: Question, ids: Sequence[int]) -> Iterator[Item]:
    """In the order given, a few at a time. Any that have been removed or discarded since are passed over."""
    for start in range(0, len(ids), 100):
        chunk = ids[start : start + 100]
        found = Item.objects.filter(pk__in=chunk).exclude(state=Item.State.DISCARDED).exclude(text="").in_bulk()
        yield from (found[pk] for pk in chunk if pk in found and found[pk].project_id == question.project_id)
