"""Pairs a file's records with the stored items that have the same text, by what else they say."""

import json
from collections import defaultdict, deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from apps.formats.records import Answer, Record

FINAL = ""  # among `Facts.answers`; no annotator has this name


def comparable(value: Any) -> str:
    """A table gives every value as text, so 7 and "7" are one value. No value is the empty text."""
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, sort_keys=True, ensure_ascii=False)


def differs(stored: Any, given: Any) -> bool:
    """Whether the file has a value, and another one than is stored."""
    if stored == given or given is None or given == "":
        return False
    if isinstance(stored, str) == isinstance(given, str):
        return True
    text, typed = (stored, given) if isinstance(stored, str) else (given, stored)
    try:
        return bool(json.loads(text) != typed)
    except (ValueError, RecursionError):
        return True


class Facts(NamedTuple):
    """What a record or an item says besides its text."""

    meta: dict[str, str]
    answers: dict[tuple[str, str], str]  # by the annotator's name and the question's key

    @classmethod
    def of(cls, meta: Mapping[str, Any], answers: Mapping[str, Answer]) -> "Facts":
        values = {key: text for key, value in meta.items() if (text := comparable(value))}
        given = {(name, key): comparable(it) for name, answer in answers.items() for key, it in answer.items()}
        return cls(values, given)


def answers_in(record: Record) -> dict[str, Answer]:
    answers = {each.annotator: each.answer for each in record.annotations}
    return answers | {FINAL: record.final.answer} if record.final else answers


def pairs(given: Sequence[Facts], stored: Sequence[Facts]) -> dict[int, int]:
    """Places in `stored` by places in `given`. The most alike pair first, and what is left in order."""
    if len(given) == len(stored) == 1:
        return {0: 0}
    found: dict[int, int] = {}
    for columns, people in _tests(given, stored):
        if len(found) == min(len(given), len(stored)):
            break
        taken, free = set(found.values()), defaultdict[tuple[Any, ...], deque[int]](deque)
        for at, facts in enumerate(stored):
            if at not in taken:
                free[_seen_through(facts, columns, people)].append(at)
        for at, facts in enumerate(given):
            if at not in found and (alike := free.get(_seen_through(facts, columns, people))):
                found[at] = alike.popleft()
    return found


def _seen_through(facts: Facts, columns: Sequence[str], people: set[tuple[str, str]]) -> tuple[Any, ...]:
    # Not a place for each person, since a crowd has thousands.
    return *map(facts.meta.get, columns), frozenset(each for each in facts.answers.items() if each[0] in people)


def _tests(given: Sequence[Facts], stored: Sequence[Facts]) -> Iterator[tuple[list[str], set[tuple[str, str]]]]:
    """Ever looser: the columns, and the people's answers, in which a pair must be equal."""
    columns = sorted({key for each in given for key in each.meta} & {key for each in stored for key in each.meta})
    people = {name for each in given for name in each.answers} & {name for each in stored for name in each.answers}
    # The columns that tell most items apart, such as a time or an author, are the last to be given up.
    columns.sort(key=lambda key: len({each.meta.get(key) for each in stored}))
    but_one = ([key for key in columns if key != left_out] for left_out in columns)
    for subset in (columns, *but_one, *([key] for key in reversed(columns)), []):
        yield subset, people
        if people:
            yield subset, set()
