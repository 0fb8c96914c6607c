"""Which columns say where a sentence ends, in a table that has a token on each row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from apps.formats.conll.header import DOCUMENT, SENTENCE, TEXT, is_named
from apps.formats.conll.sample import Sample

_WHOLE_NUMBER = re.compile(r"[0-9]{1,12}")


@dataclass(frozen=True)
class Boundaries:
    columns: tuple[int, ...] = ()  # a new value in any of them begins a sentence, and an empty cell goes on
    sentence: int | None = None  # the one of them that holds its id, or its text
    document: int | None = None
    counter: int | None = None  # the tokens' numbers, which begin again with each sentence


def repeats(column: Sequence[str]) -> bool:
    """Whether values stand for runs of rows, as no column of words does."""
    runs = _runs(column)
    is_numbered = all(any(map(str.isdigit, run)) for run in runs) and len(set(runs)) == len(runs)
    return bool(runs) and (len(runs) * 2 <= len(column) or (is_numbered and len(runs) < len(column)))


def _runs(column: Sequence[str]) -> list[str]:
    return [value for value, _ in groupby(filter(None, column))]


def number_in(cell: str) -> int:
    return int(found[0]) if (found := _WHOLE_NUMBER.match(cell)) else 0


def find_boundaries(sample: Sample, free: dict[int, list[str]], token: int, named: int | None) -> Boundaries:
    """`free` has the columns that hold neither tokens nor tags. `named` is the column of ids, if a person named one."""
    titles = {at: title for at, title in enumerate(sample.titles) if at in free}
    documents = [at for at, title in titles.items() if is_named(title, DOCUMENT)]
    sentences = [at for at, title in titles.items() if is_named(title, SENTENCE, TEXT)]
    sentences = [named] if named is not None else sentences
    if sentences or len(sample.sentences) > 1:
        return Boundaries((*documents, *sentences), next(iter(sentences), None), next(iter(documents), None))
    unnamed = [at for at, column in free.items() if _names_sentences(column, is_before_token=at < token)]
    counters = [at for at, column in free.items() if at < token and at not in unnamed and _counts(column)]
    columns = tuple(dict.fromkeys([*documents, *unnamed]))
    return Boundaries(columns, None, next(iter(documents), None), next(iter(counters), None))


def _names_sentences(column: list[str], *, is_before_token: bool) -> bool:
    if not repeats(column) or not column[0]:
        return False
    runs = _runs(column)
    return is_before_token or (len(set(runs)) == len(runs) and all(any(map(str.isdigit, run)) for run in runs))


def _counts(column: list[str]) -> bool:
    return all(map(_WHOLE_NUMBER.match, column))
