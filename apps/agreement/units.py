"""Stored answers as sets of units, the form in which one answer is scored against another."""

import json
from collections.abc import Callable
from functools import cache

from apps.questions.kinds.kind import Unit
from apps.questions.label_set import LabelSet
from apps.questions.models import Question

Units = frozenset[Unit]


def parser(question: Question) -> Callable[[str], Units]:
    """From JSON text to units under today's label names. Answers repeat, so callers cache it."""
    units, find = question.kind.units, cache(LabelSet(question).find)
    return lambda stored: frozenset((find(name) or name, place) for name, place in units(json.loads(stored)))
