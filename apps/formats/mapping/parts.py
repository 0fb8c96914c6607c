"""The files of a zip or the sheets of a workbook: whether each is one coder's work, or a batch of its own items."""

import re
import sqlite3
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import PurePosixPath

from apps.formats import values
from apps.formats.answers import labels_in
from apps.formats.doubts import Choice, Doubt
from apps.formats.format import Found
from apps.formats.mapping import guessing
from apps.formats.mapping.column_names import FINAL, is_named
from apps.formats.mapping.grid import as_text
from apps.formats.mapping.whole_file import as_work_of
from apps.formats.records import FormatError, ReadOptions, Record, tally
from apps.formats.values import MAX_NAME, folded, listed

AS_CODERS = Choice("Each is the work of the coder it is named after", {"annotator_from": "name"})
AS_BATCHES = Choice("They are batches, and their answers are finals", {"annotator_from": "none"})
_NO_CODERS = Choice("The files or sheets are not coders’ work", {"annotator_from": "none"})
_SPLIT = re.compile(r"(.*[\W_])?(train|training|dev|test[ab]?|valid|validation|val|eval)([\W_].*)?")
_UNNAMED = re.compile(
    r"(sheet|tabelle|feuil|hoja|foglio|blad|arkusz|list|batch|part|shard|data|file|v|version)[\W_]*\d*"
    r"|.*(copy|\(\d+\))|(19|20)\d\d[\d_-]*"
)
_SHARD = re.compile(r"(.*[\W_])?(batch|part|shard|chunk|data|file|export)[\W_]*\d.*|(19|20)\d\d[\d_-]*")
_BATCH = re.compile(r"(?<=.)[\W_]+(batch|part)[\W_]*\d+$", re.IGNORECASE)
_PARTS_PEEKED, _ROWS_PEEKED = 5, 200
_LEAST_OVERLAP = 0.05  # below it, equal texts without ids may be chance


@dataclass(frozen=True)
class Part:
    name: str  # a path within the zip, or a sheet's name
    title: str  # what its coder would be called
    read: Callable[[ReadOptions, Counter[str]], Found]

    @property
    def holds_finals(self) -> bool:
        return self.title.lower() in ("all", "merged", "finals") or is_named(self.title, FINAL)


def titles_of(paths: Sequence[str]) -> list[str]:
    """The files' names or, where people's folders hold files of the same name, the folders'."""
    parts = [PurePosixPath(path) for path in paths]
    stems = [each.name.removesuffix(".gz").rpartition(".")[0] or each.name for each in parts]
    if len(set(stems)) == len(stems):
        people = [_BATCH.sub("", stem) for stem in stems]  # ana_batch1 and ana_batch2 are one person's
        return people if len(set(people)) > 1 else stems
    return [each.parent.name or stem for each, stem in zip(parts, stems, strict=True)]


@dataclass(frozen=True)
class Authorship:
    are_coders: bool = False
    lacks_answers: bool = False  # no column was read as the answer, so each part must be asked for one
    answers: dict[str, str] = field(default_factory=dict)  # by a part's name, where it has its own name for that column

    def of(self, part: Part) -> str | None:
        return part.title.strip()[:MAX_NAME] if self.are_coders and not part.holds_finals else None

    def options_for(self, part: Part, options: ReadOptions) -> ReadOptions:
        coder = self.of(part) if self.lacks_answers else None
        column = self.answers.get(part.name, options.label_column)
        return replace(options, annotator=coder or options.annotator, annotator_from="none", label_column=column)

    def read(self, parts: Sequence[Part], options: ReadOptions, notes: Counter[str]) -> Found:
        coders: dict[str, None] = {}  # not a part that only holds the texts
        for part in parts:
            rows, coder = part.read(self.options_for(part, options), notes), self.of(part)
            try:
                for format, row in as_work_of(rows, coder, "--annotator-from") if coder else rows:
                    if coder and isinstance(row, Record) and row.annotations:
                        coders[coder] = None
                    yield format, row
            except Doubt as doubt:
                if self.lacks_answers and any("label_column" in each.options for each in doubt.choices):
                    raise Doubt(doubt.question, [*doubt.choices, _NO_CODERS], doubt.hint) from None
                raise
        tally(notes, f"coders named after their files or sheets ({listed(coders)})", len(coders))


def authorship(parts: Sequence[Part], options: ReadOptions, noun: str) -> Authorship:
    """Parts that answer the same items are coders' work. Raises Doubt if they share only a few."""
    people = [part for part in parts if not part.holds_finals]
    is_said = options.annotator_from == "name"
    if options.annotator or options.annotator_from == "none":
        return Authorship(False)
    if not is_said and (len(people) < 2 or all(is_named(part.title, _SPLIT) for part in people)):
        return Authorship(False)
    options = replace(options, annotator_from="none")
    heads = [_peek(part, options) for part in people[:_PARTS_PEEKED]]
    meet_early = _share_an_item(heads)
    if not (is_said or meet_early) and _are_shards(people):
        return Authorship(False)  # which spares reading each of them twice
    if (is_said or meet_early) and not options.label_column:
        heads += [_peek(part, options) for part in people[_PARTS_PEEKED:]]
    answers = {} if options.label_column else _own_answer_columns(people, heads)
    has_finals = bool(answers) or any(record.final for head in heads for record in head)
    as_coders = Authorship(True, lacks_answers=not has_finals, answers=answers)
    if is_said:
        return as_coders
    if any(record.annotations for head in heads for record in head):
        return Authorship(False)
    if not has_finals:
        return as_coders if _differ_only_in_metadata(heads) else Authorship(False)
    rows, shared, shared_ids = _overlap([(part, as_coders.options_for(part, options)) for part in people])
    if shared < _LEAST_OVERLAP * rows and not shared_ids:
        return Authorship(False)
    if 2 * shared >= rows and not any(is_named(part.title, _UNNAMED) for part in people):
        return as_coders
    names = listed(part.title for part in people)
    raise Doubt(
        f"The {noun} {names} answer some of the same items, in {shared:,} of {rows:,} rows.", [AS_CODERS, AS_BATCHES]
    )


def _records(part: Part, options: ReadOptions) -> Iterator[Record]:
    return (row for _, row in part.read(options, Counter()) if isinstance(row, Record))


def _peek(part: Part, options: ReadOptions) -> list[Record]:
    with suppress(FormatError):  # reading it reports that
        return list(islice(_records(part, replace(options, most_rows=_ROWS_PEEKED)), _ROWS_PEEKED))
    return []


def _own_answer_columns(parts: Sequence[Part], heads: list[list[Record]]) -> dict[str, str]:
    """In each part with no answers, a column that is named after the part, or holds the labels that the others use."""
    finals = (record.final.answer for head in heads for record in head if record.final)
    labels = {label for answer in finals if answer.keys() & {"label", "labels"} for label in labels_in(answer)}
    found: dict[str, str] = {}
    for part, head in zip(parts, heads, strict=False):
        if any(record.final or record.annotations for record in head):
            continue
        columns = list(dict.fromkeys(key for record in head for key in record.meta))
        rows = [{column: as_text(record.meta.get(column)) for column in columns} for record in head]
        named = next((column for column in columns if folded(column) == folded(part.title)), None)
        if column := named or guessing.label_column(columns, rows, labels):
            found[part.name] = column
    return found


def _given_id(record: Record) -> str | None:
    return None if record.fallback_id else record.id


def _are_shards(parts: Sequence[Part]) -> bool:
    """Whether their names differ only in a number, as in part-001 and part-002."""
    stems = {re.sub(r"\d+", "", part.name) for part in parts}
    return len(stems) == 1 and all(is_named(part.title, _SHARD) for part in parts)


def _share_an_item(heads: list[list[Record]]) -> bool:
    items = [{(_given_id(record), record.text) for record in head} for head in heads]
    return len(set().union(*items)) < sum(map(len, items))


def _differ_only_in_metadata(heads: list[list[Record]]) -> bool:
    """As coders' files do when their answers' column has an unusual name."""
    first, *others = ({(_given_id(each), each.text): each.meta for each in head} for head in heads)
    pairs = [(first[key], meta) for other in others for key, meta in other.items() if key in first]
    is_different = any(one.keys() == other.keys() and one != other for one, other in pairs)
    return is_different and 2 * len(pairs) >= sum(map(len, others))


def _overlap(parts: Sequence[tuple[Part, ReadOptions]]) -> tuple[int, int, int]:
    """How many rows the parts with answers have, how many of those are in several parts, and how many by their id."""
    with closing(sqlite3.connect("")) as seen:  # on disk, so that memory stays flat
        seen.execute("CREATE TABLE row (item TEXT, part INTEGER, has_id INTEGER, has_final INTEGER)")
        for number, (part, options) in enumerate(parts):
            rows = (
                (
                    values.digest(_given_id(each), each.text, each.mention),
                    number,
                    bool(_given_id(each)),
                    bool(each.final),
                )
                for each in islice(_records(part, options), options.most_rows)
            )
            seen.executemany("INSERT INTO row VALUES (?, ?, ?, ?)", rows)
        query = """
            SELECT total(parts), total(parts * (parts > 1)), total(has_id * (parts > 1)) FROM (
                SELECT count(DISTINCT part) AS parts, max(has_id) AS has_id FROM row
                WHERE part IN (SELECT part FROM row WHERE has_final) GROUP BY item
            )"""
        total, shared, shared_ids = map(int, seen.execute(query).fetchone())
    return total, shared, shared_ids
