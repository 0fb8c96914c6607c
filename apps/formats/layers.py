"""Asking which part of a file to import, where it holds several that would fit the project."""

from collections.abc import Iterable
from itertools import islice

from apps.formats.doubts import Choice, Doubt
from apps.formats.values import shown

_MOST_CHOICES = 20


def which(question: str, option: str, names: Iterable[str]) -> Doubt:
    """Each name is a value of the option."""
    choices = (Choice(f"Take {shown(name)}", {option: name}) for name in names)
    first, more = list(islice(choices, _MOST_CHOICES)), sum(1 for _ in choices)
    hint = f"The file has {more:,} more. Name one with --{option.replace('_', '-')}."
    return Doubt(question, first, hint if more else "")


def which_question(names: Iterable[str]) -> Doubt:
    return which("The file answers several questions, and an import takes one. Which?", "layer", names)
