"""What becomes of an item once one annotator's answer is not a reading. Nothing is written."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass

from apps.annotation import standing
from apps.annotation.models import Annotation, Rework
from apps.core.db.expressions import among
from apps.core.wording import counted
from apps.corpus.models import OPEN, Final, Item
from apps.people.models import User
from apps.projects.models import Project

# What is counted, and how it is told beforehand and afterwards.
_WORDING = {
    "finals_withdrawn": ("unanimous or single final", "will go, having rested on it", "went, having rested on it"),
    "rule_finals_withdrawn": ("final by a rule,finals by a rule", "will go, since it voted", "went, since it voted"),
    "gold_withdrawn": ("gold item", "will leave gold", "left gold"),
    "to_read": ("item", "will be open for another reading", "opened for another reading"),
    "disputes_ended": ("dispute", "will end", "ended"),
    "disputes_begun": ("item", "will be in dispute again", "went back into dispute"),
    "finals_made": ("item", "will be final by the people’s answers", "became final by the people’s answers"),
    "finals_kept": ("adjudicated or imported final", "will stay", "stayed"),
}
COUNTS = ("answers", *_WORDING)


@dataclass
class Effect:
    before: Item
    final: Final | None  # the stored one
    rests_on_it: bool  # that final was derived from the model's answer among others
    start: Item  # from which `standing` derives the new state
    drops_final: bool


def effects_on(project: Project, placeholder: User, items: Sequence[Item]) -> tuple[list[Effect], Counter[str]]:
    """Each item's effect, and what they add up to."""
    of_items = among("item", [item.pk for item in items])
    finals = {final.pk: final for final in Final.objects.filter(of_items)}
    others, voted = defaultdict[int, standing.StateInputs](standing.StateInputs), set[int]()
    readings = Annotation.objects.counted().filter(of_items)
    for pk, item_id, by, answer in readings.values_list("pk", "item", "annotator", "answer"):
        if by == placeholder.pk:
            voted.add(item_id)
        else:
            others[item_id].answers.append(answer)
            others[item_id].readings_sum += pk
    sent_back = Rework.objects.filter(of_items, is_open=True).exclude(annotator=placeholder)
    for item_id in sent_back.values_list("item", flat=True):
        others[item_id].is_sent_back = True
    effects, counts = [], Counter(answers=len(items))
    for item in items:
        inputs = others[item.pk]
        effect = _effect(project, item, finals.get(item.pk), len(inputs.answers), item.pk in voted)
        inputs.final = None if effect.drops_final else effect.final
        final = standing.derive(project, after := copy(effect.start), inputs)
        counts.update(_changes(effect, after, final))
        effects.append(effect)
    return effects, counts


def _effect(project: Project, item: Item, final: Final | None, others: int, voted: bool) -> Effect:
    rests_on_it = bool(voted and final and (final.follows_annotations or final.is_by_rule))
    # Enough people may have agreed without it, and then their final keeps its date.
    stands = final and final.follows_annotations and others >= project.readings_wanted(item.key)
    start = copy(item)
    if voted and item.state != Item.State.DISCARDED and (rests_on_it or not final):
        start.state = Item.State.NEW  # or it would stay closed, like one that closed under earlier settings
        start.reopened = item.reopened and bool(others)
    return Effect(item, final, rests_on_it, start, drops_final=rests_on_it and not stands)


def _changes(effect: Effect, after: Item, final: Final | None) -> list[str]:
    before, had, dispute = effect.before, effect.final, Item.State.DISPUTE
    changes = {
        "finals_withdrawn": had and had.follows_annotations and not final,
        "rule_finals_withdrawn": had and had.is_by_rule and effect.drops_final,
        "gold_withdrawn": before.is_gold and not after.is_gold,
        "to_read": before.state not in OPEN and after.state in OPEN,
        "disputes_ended": before.state == dispute != after.state,
        "disputes_begun": before.state != dispute == after.state,
        "finals_made": final and (not had or (had.is_by_rule and effect.drops_final)),
        "finals_kept": had and not (had.follows_annotations or had.is_by_rule),
    }
    return [name for name, happens in changes.items() if happens]


def in_words(counts: Counter[str], *, is_done: bool) -> list[str]:
    return [
        f"{counted(counts[name], noun)} {did if is_done else will}."
        for name, (noun, will, did) in _WORDING.items()
        if counts[name]
    ]
