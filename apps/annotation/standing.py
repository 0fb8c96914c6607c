"""Derives an item's state, its automatic final and its place in the serving queue from its annotations and leases.

Every service that changes those rows ends by calling `refresh`, so the derived columns cannot get out of step.
A "reading" is one annotator's answer, and a "final" is the item's settled answer.
"""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.annotation.models import Annotation, Exposure, Lease, Purpose, Rework
from apps.core.db.prepared import Prepared, write
from apps.corpus.models import OPEN, Final, Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions.answers import all_agree, unanimous


@dataclass
class StateInputs:
    """What `derive` needs to know of an item's other rows."""

    answers: list[Answer] = field(default_factory=list)  # of `Annotation.objects.counted()`
    readings_sum: int = 0  # of their ids, which changes whenever one is added, revised or removed
    final: Final | None = None
    held_leases: int = 0
    is_sent_back: bool = False
    closed_to: set[int] = field(default_factory=set)  # users who have answered, skipped or seen it, or hold it


def closed_to_entry(user_id: int) -> str:
    """The substring of `Item.closed_to` that excludes this user."""
    return f",{user_id},"


def derive(project: Project, item: Item, inputs: StateInputs) -> Final | None:
    """Set the item's derived fields, and return the final that it should have."""
    wanted, read = _readings_wanted(project, item, inputs.answers), len(inputs.answers)
    final = _final(project, item, inputs, wanted)
    if item.state != Item.State.DISCARDED:
        if final:
            item.state = Item.State.FINAL
        elif read >= wanted or (read and item.reopened):
            item.state = Item.State.SENT_BACK if inputs.is_sent_back else Item.State.DISPUTE
        elif not item.text:
            item.state = Item.State.NO_TEXT
        else:
            item.state = Item.State.PARTIAL if read else Item.State.NEW
    item.is_gold &= item.state == Item.State.FINAL and bool(item.text) and not (final and final.is_by_rule)
    taken = read + inputs.held_leases
    if item.state in OPEN and item.text and taken < wanted:
        item.turn = Item.Turn.CALIBRATION if item.in_open_round else Item.Turn.STARTED if taken else Item.Turn.UNREAD
        item.closed_to = f",{','.join(map(str, sorted(inputs.closed_to)))}," if inputs.closed_to else ""
    else:
        item.turn, item.closed_to = None, ""
    return final


def _readings_wanted(project: Project, item: Item, answers: Sequence[Answer]) -> int:
    if item.in_open_round:
        return sys.maxsize
    wanted, read = project.readings_wanted(item.key), len(answers)
    # Raising the number of readings does not reopen a finished item: who has seen its answers was not recorded.
    if read and item.state not in OPEN:
        return min(wanted, read)
    # Everyone sees the answers of a calibration round, so nobody could give a blind third reading.
    if item.round:
        return wanted
    needs_third = project.third_reading and read >= wanted > 1 and not all_agree(answers, project)
    return wanted + needs_third


def _final(project: Project, item: Item, inputs: StateInputs, wanted: int) -> Final | None:
    final, answers = inputs.final, inputs.answers
    if item.state == Item.State.DISCARDED:
        return None
    if final and final.readings_sum not in (None, inputs.readings_sum):
        final = None  # a rule chose it from other readings than these
    if final and not (final.follows_annotations and answers):
        return final
    if item.reopened or inputs.is_sent_back or not answers or not all_agree(answers, project):
        return None
    if not final and len(answers) < wanted:
        return None
    source = Final.Source.UNANIMOUS if len(answers) > 1 else Final.Source.SINGLE
    answer = unanimous(answers, project)
    if final and (final.answer, final.source) == (answer, source):
        return final
    return Final(item=item, project=project, answer=answer, source=source)


def refresh(project: Project, items: Sequence[Item], *, answers_changed: bool = False) -> None:
    """Recompute and save the items' derived fields and finals. Call inside the transaction that locked them."""
    inputs = _load_inputs([item.pk for item in items])
    outdated, made = [], []
    for item in items:
        before = (item.state, item.turn, item.closed_to)
        had = inputs[item.pk].final
        final = derive(project, item, inputs[item.pk])
        if final is not had:
            outdated += [item.pk] if had else []
            made += [final] if final else []
        if answers_changed or final is not had or before != (item.state, item.turn, item.closed_to):
            item.revision += answers_changed or final is not had
            write(item, "state", "turn", "closed_to", "reopened", "revision", "is_gold")
    if outdated:
        Final.objects.filter(pk__in=outdated).delete()
    for final in made:
        write(final)


_ANSWER = ("pk", "item", "annotator", "answer", "is_late", "purpose")
_answers = Prepared(lambda ids: Annotation.objects.filter(item__in=ids, is_current=True).values_list(*_ANSWER))
_LEASE = ("item", "annotator", "state", "is_gold", "is_retest")
_leases = Prepared(lambda ids: Lease.objects.filter(item__in=ids).values_list(*_LEASE))
_exposures = Prepared(lambda ids: Exposure.objects.filter(item__in=ids).values_list("item", "user"))
_reworks = Prepared(lambda ids: Rework.objects.filter(item__in=ids, is_open=True).values_list("item"))
_finals = Prepared(lambda ids: Final.objects.filter(pk__in=ids))
_locked = Prepared(
    lambda project, ids: Item.objects.select_for_update(no_key=True).filter(project=project, pk__in=ids).order_by("pk")
)


def _load_inputs(item_ids: list[int]) -> dict[int, StateInputs]:
    inputs: dict[int, StateInputs] = defaultdict(StateInputs)
    for pk, item_id, user_id, answer, is_late, purpose in _answers(item_ids):
        inputs[item_id].closed_to.add(user_id)
        if not is_late and purpose != Purpose.GOLD:
            inputs[item_id].answers.append(answer)
            inputs[item_id].readings_sum += pk
    for item_id, user_id, state, is_gold, is_retest in _leases(item_ids):
        inputs[item_id].held_leases += state == Lease.State.HELD and not (is_gold or is_retest)
        if state != Lease.State.LAPSED:
            inputs[item_id].closed_to.add(user_id)
    for item_id, user_id in _exposures(item_ids):
        inputs[item_id].closed_to.add(user_id)
    for (item_id,) in _reworks(item_ids):
        inputs[item_id].is_sent_back = True
    for final in _finals(item_ids):
        inputs[final.pk].final = final
    return inputs


def lock(project: Project, item_ids: Sequence[int]) -> list[Item]:
    """Locks in id order, so that two transactions cannot deadlock."""
    return _locked(project.pk, list(item_ids))
