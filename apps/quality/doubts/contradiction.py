from collections.abc import Collection, Hashable

from apps.corpus.answers.kind import Kind
from apps.formats.records import Answer


def contradicts(kind: Kind, guess: Answer, final: Answer, given_labels: Collection[str]) -> bool:
    """Whether they differ in a way that the tagger could have avoided.

    It has nothing to say about a label that it never gives, and cannot put one span inside another.
    """
    said, settled = kind.units(guess), kind.units(final)
    out_of_reach = [place for label, place in settled if label not in given_labels]
    if kind.key == "label":
        return said != settled and not out_of_reach
    agreed = [place for _, place in said & settled]
    extra = [place for _, place in said - settled if not any(_overlap(place, each) for each in out_of_reach)]
    missed = [place for label, place in settled - said if label in given_labels]
    return bool(extra) or any(not any(_overlap(place, each) for each in agreed) for place in missed)


def _overlap(first: Hashable, second: Hashable) -> bool:
    return isinstance(first, tuple) and isinstance(second, tuple) and first[0] < second[1] and second[0] < first[1]
