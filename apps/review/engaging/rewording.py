"""Following a rule through its wordings, each of which is a row of its own, so that its replies stay with it."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import product

from apps.projects.models import Project
from apps.review.models import Rewording, Rule

_ALIKE = 0.6  # the share of their words that two wordings have in common


def latest_wordings(project: Project) -> dict[int, int]:
    """By the ids of the rules that have been reworded."""
    return dict(Rewording.objects.filter(former__project=project).values_list("former", "latest"))


def note_rewordings(before: Sequence[Rule], after: Sequence[Rule]) -> None:
    """Call in the transaction that changed the rules, with both lists in their order."""
    for former, latest in _pairs(before, after):
        Rewording.objects.filter(latest=former).update(latest=latest)
        Rewording.objects.update_or_create(former=former, defaults={"latest": latest})
    Rewording.objects.filter(former__in=after).delete()  # a wording that is brought back stands for itself


def _pairs(before: Sequence[Rule], after: Sequence[Rule]) -> Iterator[tuple[Rule, Rule]]:
    """A rule that went with the most similar one that came, or else with the one that took its place.

    The second is a guess, so a reply is always shown with the wording that it was written for.
    """
    went, came = [rule for rule in before if rule not in after], [rule for rule in after if rule not in before]
    likeness = {(old, new): _likeness(old, new) for old, new in product(went, came)}
    alike = sorted((pair for pair in likeness if likeness[pair] >= _ALIKE), key=lambda pair: -likeness[pair])
    in_place = [
        pair
        for change, start, end, new_start, new_end in SequenceMatcher(a=before, b=after).get_opcodes()
        if change == "replace" and end - start == new_end - new_start
        for pair in zip(before[start:end], after[new_start:new_end], strict=True)
    ]
    for old, new in (*alike, *in_place):
        if old in went and new in came:
            went.remove(old)
            came.remove(new)
            yield old, new


def _likeness(old: Rule, new: Rule) -> float:
    return SequenceMatcher(a=old.text.casefold().split(), b=new.text.casefold().split()).ratio()
