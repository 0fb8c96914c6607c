"""What people answered to a question with no pre-label for it on screen. Only that can check a tagger."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache

from django.db.models import Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from apps.annotation.models import Annotation, Lease, Purpose
from apps.audit.models import Event
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.questions import answers
from apps.questions.models import Question

_AT_ONCE, _DISTINCT = 500, 5000
PREDICTION_SEEN = "prediction.seen"
# Why an item that people have dealt with has no answer, as in "3 items that were discarded".
DISCARDED = "that were discarded"
SET_APART = "with a label that is set apart"
NOT_APPLICABLE = "that this question does not apply to"
PASSED_OVER = "on which this question was passed over"
# The others are asked only on disputed items or on settled ones, so they are no fair share of a person's work.
_ORDINARY = (Purpose.READING, Purpose.CALIBRATION)


@dataclass(frozen=True)
class PeoplesLabel:
    """What people say of one item without a tagger's help. It has either `answers` or `why_none`."""

    answers: list[Answer]  # its final, or else its readings
    why_none: str
    is_final: bool
    is_from_here: bool
    is_imported: bool  # both hold for an imported label that someone here has checked


@dataclass(frozen=True)
class _Said:
    """A reading or a final. With neither `answer` nor `why_none`, it was never asked the question."""

    answer: Answer | None
    why_none: str
    is_assisted: bool = False
    is_from_here: bool = True
    purpose: str = Purpose.READING


def readings(question: Question) -> dict[int, dict[int, Answer]]:
    """By item and person, the readings that agreement counts, with this question's value alone and current names.

    People are in the order of their answers. Labels that are set apart are among them, and discarded items are
    not. Equal answers may be one object.
    """
    project, key = question.project, question.key

    @lru_cache(_DISTINCT)
    def own(stored: str) -> Answer | None:
        whole = answers.applicable(answers.current(json.loads(stored), project), project)
        return {key: whole[key]} if key in whole else None

    rows = Annotation.objects.measured().filter(project=project).exclude(item__state=Item.State.DISCARDED)
    rows = rows.filter(Q(prelabel__isnull=True) | ~Q(prelabel__has_key=key)).order_by("item", "pk")
    found: dict[int, dict[int, Answer]] = defaultdict(dict)
    for item, person, stored in rows.values_list("item", "annotator", Cast("answer", TextField())).iterator():
        if answer := own(stored):
            found[item][person] = answer
    return dict(found)


def in_batches(item_ids: Sequence[int]) -> Iterator[Sequence[int]]:
    """Of the size that `labels_of` takes."""
    return (item_ids[start : start + _AT_ONCE] for start in range(0, len(item_ids), _AT_ONCE))


def labelled_among(question: Question, item_ids: Sequence[int]) -> set[int]:
    return {pk for some in in_batches(item_ids) for pk in labels_of(question, some)}


def labels_of(
    question: Question, item_ids: Collection[int], *, first_finals: Mapping[int, Answer] | None = None
) -> dict[int, PeoplesLabel]:
    """An item that is absent still needs an unassisted reading. `first_finals` stand in for the present finals."""
    read, first_finals = _readings_of(question, item_ids), first_finals or {}
    stored = Final.objects.filter(pk__in=item_ids).values_list("pk", "answer", "source", "at")
    finals = {pk: (answer, source, at) for pk, answer, source, at in stored}
    settled_here = _settled_here(item_ids)
    discarded = set(Item.objects.filter(pk__in=item_ids, state=Item.State.DISCARDED).values_list("pk", flat=True))
    found = {}
    for pk in item_ids:
        own, final, is_led = read.get(pk, []), None, settled_here.get(pk, False)
        if pk in discarded:
            final = _Said(None, DISCARDED)
        elif pk in first_finals:
            final = _final(question, first_finals[pk], None, own, is_imported=not own, is_led=is_led and bool(own))
        elif pk in finals:
            answer, source, at = finals[pk]
            is_imported = source == Final.Source.IMPORTED or not (own or pk in settled_here)
            final = _final(question, answer, at, own, is_imported=is_imported, is_led=is_led)
        if label := _label(final, own):
            found[pk] = label
    return found


def _settled_here(item_ids: Collection[int]) -> dict[int, bool]:
    """For each item that an adjudicator has settled, whether one did so after seeing a tagger's answer."""
    events = Event.objects.filter(item_id__in=item_ids, action__in=("item.settled", PREDICTION_SEEN)).order_by("pk")
    seen, is_led = set(), defaultdict[int, bool](bool)
    for item, actor, action in events.values_list("item_id", "actor", "action"):
        if action == PREDICTION_SEEN:
            seen.add((item, actor))
        elif item is not None:
            is_led[item] |= (item, actor) in seen
    return dict(is_led)


def _readings_of(question: Question, item_ids: Collection[int]) -> dict[int, list[_Said]]:
    was_served = Exists(Lease.objects.filter(item=OuterRef("item"), annotator=OuterRef("annotator")))
    rows = Annotation.objects.blind().filter(item__in=item_ids).order_by("pk")
    found = defaultdict(list)
    for item, answer, prelabel, at, purpose, is_from_here in rows.values_list(
        "item", "answer", "prelabel", "at", "purpose", was_served
    ):
        is_assisted = question.key in (prelabel or ())
        found[item].append(_Said(*_value(question, answer, at), is_assisted, is_from_here, purpose))
    return found


def _value(question: Question, answer: Answer, at: datetime | None) -> tuple[Answer | None, str]:
    project = question.project
    answer = answers.applicable(answers.current(answer, project), project)
    if answers.is_set_apart(project, answer):
        return None, SET_APART
    if question.key in answer:
        return {question.key: answer[question.key]}, ""
    if not answers.applies(question, answer, project):
        return None, NOT_APPLICABLE
    came_later = question.added_at and (at is None or at < question.added_at)
    return None, "" if question.is_required or came_later else PASSED_OVER


def _final(
    question: Question, answer: Answer, at: datetime | None, read: Sequence[_Said], *, is_imported: bool, is_led: bool
) -> _Said:
    basis = [each for each in read if each.purpose != Purpose.GOLD and not (is_imported and each.is_from_here)]
    # An item that nobody has read is settled from pages that show its prediction.
    is_assisted = is_led or any(each.is_assisted for each in basis) or not (basis or is_imported)
    is_from_here = not is_imported and (not basis or any(each.is_from_here for each in basis))
    return _Said(*_value(question, answer, at), is_assisted, is_from_here)


def _label(final: _Said | None, read: Sequence[_Said]) -> PeoplesLabel | None:
    unassisted = [each for each in read if each.answer and not each.is_assisted]
    if final and (final.why_none or (final.answer and not final.is_assisted)):
        used, witnesses = [final], [final, *(read if final.why_none else unassisted)]
    elif unassisted:
        used, witnesses = [each for each in unassisted if each.purpose in _ORDINARY] or unassisted, unassisted
    else:
        # Whether the question applies is no answer to it, so it counts whatever was on screen.
        needs_check = any(each.answer for each in (*read, final) if each)
        used = witnesses = [each for each in read if each.why_none and not (needs_check and each.is_assisted)]
    if not used:
        return None
    return PeoplesLabel(
        answers=[each.answer for each in used if each.answer],
        why_none=used[0].why_none,
        is_final=used[0] is final,
        is_from_here=any(each.is_from_here for each in witnesses),
        is_imported=not all(each.is_from_here for each in witnesses),
    )
