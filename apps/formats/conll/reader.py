"""A token file's sentences as records."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from apps.core.spans import Span
from apps.formats import values
from apps.formats.answers import of_spans
from apps.formats.conll import spacing
from apps.formats.conll.attributes import Brackets, numbered_runs
from apps.formats.conll.choosing import find_columns
from apps.formats.conll.columns import NUMBER, WITH_POSITION, TokenColumns
from apps.formats.conll.sample import Sample, lines_of
from apps.formats.conll.sentences import DOCUMENT_COMMENTS, Sentence, sentences
from apps.formats.conll.tag_columns import NO_TAG, UNMARKED, TagColumn
from apps.formats.conll.tags import SEVERAL, BioTag, checked_tags, decode, is_tag, is_typed, name_of, spans_of
from apps.formats.offsets import Extent
from apps.formats.records import Annotation, BadRow, Final, ReadOptions, Record, tally
from apps.formats.source import Source
from apps.formats.values import RowError, shown
from apps.formats.workbooks.sheet import Sheet

# CoNLL-U lists a contraction beside its words, as 1-2, and words that are only implied, as 1.1.
_NO_WORD = re.compile(r"[0-9]+[-.,][0-9]*[1-9][0-9]*")
_CONLLU_WIDTH = 10

Row = tuple[int, list[str]]  # with its line's number


class _LineError(RowError):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(cause)
        self.line = line


def read(source: Source | Sheet, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    sample, columns = find_columns(source, options)
    reader = _SentenceReader(sample, columns, options.tag_names, notes)
    people = tuple(each.annotator for each in columns.tags if each.annotator)
    tally(
        notes, "columns left out", sum(bool(title) and at not in columns.used for at, title in enumerate(sample.titles))
    )
    for sentence in sentences(lines_of(source, notes), sample, columns, notes):
        reader.remember(sentence)
        if sentence.fault:
            yield BadRow(sentence.fault.line, sentence.fault.cause, people)
        elif sentence.rows:
            try:
                yield reader.record(sentence)
            except RowError as error:
                yield BadRow(error.line if isinstance(error, _LineError) else sentence.rows[0][0], str(error), people)


@dataclass
class _SentenceReader:
    sample: Sample
    columns: TokenColumns
    tag_names: Sequence[str]
    notes: Counter[str]
    document: str = ""
    brackets: Brackets = field(default_factory=Brackets)
    ids: "_SentenceIds" = field(default_factory=lambda: _SentenceIds())

    def remember(self, sentence: Sentence) -> None:
        """What a comment says of the sentences that follow too."""
        for key in sentence.comments.keys() & DOCUMENT_COMMENTS:
            self.document = sentence.comments[key].strip()
        if fields := sentence.comments.get("global.Entity"):
            self.brackets = Brackets(fields.strip().split("-"))
        if (at := self.columns.boundaries.document) is not None:
            self.document = sentence.names.get(at, "")

    def record(self, sentence: Sentence) -> Record:
        columns, words = self.columns, sentence.rows
        if columns.numbered and columns.width >= _CONLLU_WIDTH:
            words = [row for row in words if not _NO_WORD.fullmatch(row[1][0])]
        tokens = [self._token(line, cells) for line, cells in words]
        text, extents, name = self._text(sentence, tokens)
        record = Record(values.filled(text, "the sentence"), line=sentence.rows[0][0])
        for column in columns.tags:
            has_mentions = column.has_brackets or column.numbers_entities
            runs = self._mentions(sentence.rows, column) if has_mentions else self._runs(words, column)
            if runs is not None and column.annotator:
                record.annotations.append(Annotation(column.annotator, of_spans(spans_of(runs, extents))))
            elif runs is not None:
                record.final = Final(of_spans(spans_of(runs, extents)))
        self._count_losses(sentence.rows, words)
        self.ids.assign(record, name, self.notes)
        record.meta = {"document": self.document} if self.document else {}
        return record

    def _token(self, line: int, cells: list[str]) -> str:
        columns = self.columns
        if columns.numbered and not NUMBER.fullmatch(cells[0]) and (cells[0] or 0 not in columns.boundaries.columns):
            raise _LineError(line, f"the line begins with {shown(cells[0])}, where the others have a number")
        if len(cells) > columns.width and self.sample.dialect.delimiter != "\t" and len(cells) - 1 not in columns.used:
            raise _LineError(line, f"the line has {len(cells)} columns, but most have {columns.width}")
        if len(cells) <= columns.token:
            raise _LineError(line, f"the line has no token in column {columns.token + 1}")
        token = cells[columns.token] if columns.width > 1 else " ".join(cells)
        if columns.has_positions and (found := WITH_POSITION.fullmatch(token)):
            token = found[1]
        if not token and not (columns.tag and is_tag(columns.tag.cell(cells))):
            raise _LineError(line, "the token is blank")
        return token or " "  # corpora with a token per character list the spaces too

    def _text(self, sentence: Sentence, tokens: list[str]) -> tuple[str, list[Extent], str | None]:
        """With the tokens' offsets in it, and the sentence's id."""
        text, name = _comment(sentence, "text"), _comment(sentence, "sent_id") or _comment(sentence, "id")
        boundaries = self.columns.boundaries
        for at in boundaries.columns if boundaries.sentence is not None else ():
            if at != boundaries.document and (cell := sentence.names.get(at)):
                if len(cell.split()) > 2 or spacing.locate(tokens, cell):
                    text = text or cell
                else:
                    name = name or (f"{self.document}:{cell}" if self.document else cell)
        if text and (extents := spacing.locate(tokens, text)) is not None:
            return text, extents, name
        tally(self.notes, "texts joined from their tokens, which differ from the text given", bool(text))
        return *spacing.join(tokens, by_character=self.columns.by_character), name

    def _runs(self, words: list[Row], column: TagColumn) -> list[Span] | None:
        """None for a sentence without tags."""
        cells = [column.cell(row) for _, row in words]
        if untagged := [line for (line, _), cell in zip(words, cells, strict=True) if cell in NO_TAG]:
            if len(untagged) == len(words):
                return None
            raise _LineError(untagged[0], "the token has no tag, although others in its sentence have")
        tags = [
            () if cell == "O" else self._tags(line, cell, column) for (line, _), cell in zip(words, cells, strict=True)
        ]
        runs = decode(tags)
        if runs:
            tally(self.notes, SEVERAL, sum(len(each) > 1 for each in tags))
        for run in runs if column.opens_with_b else ():
            if all(role in "IE" for role, label in tags[run.start] if label == run.label):
                self.notes["spans taken although their B- tag is missing"] += 1
        return runs

    def _tags(self, line: int, cell: str, column: TagColumn) -> tuple[BioTag, ...]:
        try:
            if column.has_numbers and cell.isdecimal() and len(cell) < 10:
                cell = name_of(int(cell), line, self.tag_names)
            elif (column.has_prefixes or cell.isdecimal()) and not is_tag(cell):
                raise RowError(f"the tag {shown(cell)} is neither the letter O nor of the form B-PER")
            return checked_tags(cell)
        except RowError as error:
            raise _LineError(line, str(error)) from None

    def _mentions(self, rows: list[Row], column: TagColumn) -> list[Span]:
        marks, at = [], 0
        for _, cells in rows:
            width = not _NO_WORD.fullmatch(cells[0])
            marks.append((at, at + width, column.cell(cells)))
            at += width
        return self.brackets.runs(marks, self.notes) if column.has_brackets else numbered_runs(marks)

    def _count_losses(self, rows: list[Row], words: list[Row]) -> None:
        columns, notes = self.columns, self.notes
        if not columns.tags and columns.width > 1:
            notes["sentences read without an answer, since no column holds tags"] += 1
        for column in columns.other_tags:
            flag = f"--layer {column.key}" if column.key else f"--label-column {column.at + 1}"
            lost = sum(column.cell(cells) not in UNMARKED for _, cells in rows)
            tally(notes, f"tags in a further column not kept ({flag} takes those)", lost)
        stray = sum(
            is_typed(cell) for _, cells in rows if len(cells) > columns.width for cell in cells[columns.width :]
        )
        tally(notes, "tags beyond the last column not kept", stray)
        if len(words) < len(rows) and (tag := columns.tag) and not tag.has_brackets:
            lost = sum(tag.cell(cells) not in UNMARKED for _, cells in rows if _NO_WORD.fullmatch(cells[0]))
            tally(notes, "tags of contractions and implied words not kept", lost)


def _comment(sentence: Sentence, key: str) -> str | None:
    """The JSON form holds what a line cannot: line breaks, tabs and spaces at the edges."""
    if quoted := sentence.comments.get(f"{key}_json"):
        return values.string(values.parse_json(quoted), f"{key}_json")
    return sentence.comments.get(key, "").strip() or None


class _SentenceIds:
    """Gives each sentence an id: a hash of its text, keyed by the file's first sentence.

    So ids differ between the files of a corpus, and stay the same when other sentences are corrected or added.
    """

    def __init__(self) -> None:
        self._file_key = b""
        self._occurrences = Counter[str]()
        self._given: set[str] = set()

    def assign(self, record: Record, given: str | None, notes: Counter[str]) -> None:
        self._file_key = self._file_key or hashlib.blake2b(record.text.encode()).digest()
        stem = hashlib.blake2b(record.text.encode(), key=self._file_key, digest_size=8).hexdigest()
        self._occurrences[stem] += 1
        record.id = stem if self._occurrences[stem] == 1 else f"{stem}-{self._occurrences[stem]}"
        if given in self._given:
            notes["sentences given a new id, since theirs is taken"] += 1
        elif given:
            self._given.add(given)
            record.id, record.fallback_id = values.name(given, "the id", values.MAX_ID), record.id
