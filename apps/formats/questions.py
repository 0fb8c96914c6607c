"""Matching what a file answers to a project's questions, by name or by labels."""

import re
from collections import Counter
from collections.abc import Collection, Iterable

from apps.formats.records import ReadQuestion
from apps.formats.values import folded

LABELLED = ("label", "labels")  # the kinds whose values a file writes alike
_LONGEST_LABEL, _MOST_LABELS = 200, 60


class Prose(str):
    """A value that a file shows to be free text, while the project has no question to say so."""

    __slots__ = ()


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", folded(name).removeprefix("answer."))


def named(name: str, questions: Collection[ReadQuestion]) -> ReadQuestion | None:
    """By its key or its prompt, however they are typed, or else by a key that differs in a plural."""
    if exact := next((each for each in questions if name in (each.key, each.prompt)), None):
        return exact
    if not (plain := _plain(name)):
        return None
    alike = [each for each in questions if plain in (_plain(each.key), _plain(each.prompt))]
    alike = alike or [each for each in questions if plain.removesuffix("s") == _plain(each.key).removesuffix("s")]
    return alike[0] if len(alike) == 1 else None


def knows(question: ReadQuestion, labels: Iterable[str]) -> bool:
    """Whether it has most of these labels. The others may be typos."""
    known, given = set(map(folded, question.labels)), list(labels)
    return bool(given) and sum(folded(label) in known for label in given) >= 0.8 * len(given)


def is_prose(given: Counter[str]) -> bool:
    """Whether these values of one question are free text, and not labels."""
    if any(isinstance(each, Prose) or len(each) > _LONGEST_LABEL for each in given):
        return True
    words = sum(len(each.split()) for each in given)
    return 2 * len(given) > given.total() and (words >= 3 * len(given) or len(given) > _MOST_LABELS)
