from collections.abc import Collection, Hashable, Sequence

from apps.core.extents import Covered
from apps.formats.records import Answer
from apps.questions.kinds.kind import Kind


def contradicts(kind: Kind, guess: Answer, final: Answer, given_labels: Collection[str]) -> bool:
    """Whether they differ in a way that the tagger could have avoided.

    It has nothing to say about a label that it never gives, and cannot put one span inside another.
    """
    said, settled = kind.units(guess), kind.units(final)
    out_of_reach = [place for label, place in settled if label not in given_labels]
    if kind.is_single:
        return said != settled and not out_of_reach
    extra, agreed = ([place for _, place in units] for units in (said - settled, said & settled))
    missed = [place for label, place in settled - said if label in given_labels]
    return _any_apart(extra, out_of_reach) or _any_apart(missed, agreed)


def _any_apart(places: Sequence[Hashable], others: Sequence[Hashable]) -> bool:
    """Whether one of the places overlaps none of the others. A label of the whole item overlaps nothing."""
    covered = Covered(each for each in others if isinstance(each, tuple))
    return any(not (isinstance(place, tuple) and covered.touches(*place)) for place in places)
