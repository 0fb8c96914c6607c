"""A token file's sentences as records."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from apps.formats import values
from apps.formats.answers import of_spans
from apps.formats.conll import spacing
from apps.formats.conll.columns import (
    DOCSTART,
    FENCE,
    KEYED_COMMENT,
    NO_TAG,
    NUMBER,
    WITH_POSITION,
    TokenColumns,
    find_columns,
    is_header,
)
from apps.formats.conll.tags import OUTSIDE, BioTag, decode, is_tag, parse_tag, spans_of
from apps.formats.records import BadRow, Final, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.values import RowError, shown

_KEPT_COMMENTS = ("text", "text_json", "sent_id", "sent_id_json", "id", "newdoc id")


@dataclass
class _Sentence:
    line: int = 0
    comments: dict[str, str] = field(default_factory=dict)
    tokens: list[str] = field(default_factory=list)
    tags: list[BioTag | None] = field(default_factory=list)
    untagged_line: int = 0
    fault: BadRow | None = None


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    columns = find_columns(source, options)
    ids, document = _SentenceIds(), None
    for sentence in _sentences(source, columns, notes):
        document = sentence.comments.get("newdoc id", document)
        if sentence.fault:
            yield sentence.fault
        elif sentence.tags and sentence.untagged_line:
            yield BadRow(sentence.untagged_line, "the token has no tag, although others in its sentence have")
        elif sentence.tokens:
            try:
                record = _record(sentence, columns, notes)
                ids.assign(record, _comment(sentence, "sent_id") or _comment(sentence, "id"), notes)
            except RowError as error:
                yield BadRow(sentence.line, str(error))
                continue
            record.meta = {"document": document.strip()} if document else {}
            yield record


def _sentences(source: Source, columns: TokenColumns, notes: Counter[str]) -> Iterator[_Sentence]:
    sentence, begun = _Sentence(), False
    for line in source.lines(notes):
        text, cells = columns.dialect.plain(line.text), columns.dialect.split(line.text)
        is_comment = _is_comment(text, cells, columns, within=bool(sentence.tokens))
        keyed = KEYED_COMMENT.fullmatch(text) if is_comment else None
        is_break = not cells or DOCSTART in cells[: columns.token + 1]
        # Files that were joined end to end lack the blank line, but the next sentence's comments show the place.
        if is_break or (sentence.tokens and keyed and keyed[1] in _KEPT_COMMENTS):
            yield sentence
            sentence = _Sentence()
        if is_break:
            continue
        try:
            if line.fault:
                raise RowError(line.fault)
            if keyed and keyed[1] in _KEPT_COMMENTS:
                sentence.comments[keyed[1]] = keyed[2]
            elif is_comment:
                notes["comment lines not kept"] += 1
            elif begun or not is_header(cells):
                begun = True
                _add_token(sentence, line.number, cells, columns, notes)
        except RowError as error:
            sentence.fault = sentence.fault or BadRow(line.number, str(error))
    yield sentence


def _is_comment(text: str, cells: list[str], columns: TokenColumns, *, within: bool) -> bool:
    """A line that begins with # may be a token, such as a hashtag. It is one if the rest of it fits the columns."""
    if not text.startswith("#") or not cells:
        return columns.tag is not None and FENCE.match(text) is not None
    if KEYED_COMMENT.match(text):
        return True
    if len(cells) == 1:
        return columns.numbered or (columns.tag is not None and not within)
    if columns.dialect.delimiter == "\t":
        return "\t" not in text.strip() and not (len(cells) == columns.width and is_tag(cells[-1]))
    if columns.tag is None or len(cells) != columns.width:
        return True
    return not (within or is_tag(cells[columns.tag]) or not columns.has_prefixes)


def _add_token(sentence: _Sentence, line: int, cells: list[str], columns: TokenColumns, notes: Counter[str]) -> None:
    if columns.numbered and not NUMBER.fullmatch(cells[0]):
        raise RowError(f"the line begins with {shown(cells[0])}, where the others have their token's number")
    if columns.numbered and columns.width == 10 and not cells[0].isdecimal():
        return  # CoNLL-U lists a contraction beside its words, and words that are only implied
    if len(cells) > columns.width and columns.dialect.delimiter != "\t":
        raise RowError(f"the line has {len(cells)} columns, but most have {columns.width}")
    if len(cells) <= columns.token:
        raise RowError(f"the line has no token in column {columns.token + 1}")
    token = cells[columns.token] if columns.width > 1 else " ".join(cells)
    cell = cells[columns.tag] if columns.tag is not None and columns.tag < len(cells) else ""
    if columns.has_positions and (found := WITH_POSITION.fullmatch(token)):
        token = found[1]
    if not token:
        if not is_tag(cell):
            raise RowError("the token is blank")
        token = " "  # corpora with a token per character list the spaces too
    sentence.line = sentence.line or line
    sentence.tokens.append(token)
    if cell in NO_TAG:
        sentence.untagged_line = sentence.untagged_line or line
    else:
        sentence.tags.append(_tag(cell, columns))
    if any(at < len(cells) and cells[at] not in (OUTSIDE, *NO_TAG) for at in columns.other_tags):
        notes["tags in further columns not kept (choose a column with --label-column)"] += 1


def _tag(cell: str, columns: TokenColumns) -> BioTag | None:
    if cell == OUTSIDE:
        return None
    if tag := parse_tag(cell):
        return tag
    if columns.has_prefixes or cell.isdecimal() or cell == "o":
        raise RowError(f"the tag {shown(cell)} is neither the letter O nor of the form B-PER")
    return BioTag("I", cell)


def _comment(sentence: _Sentence, key: str) -> str | None:
    """The JSON form holds what a line cannot: line breaks, tabs and spaces at the edges."""
    if quoted := sentence.comments.get(f"{key}_json"):
        return values.string(values.parse_json(quoted), f"{key}_json")
    return sentence.comments.get(key, "").strip() or None


def _record(sentence: _Sentence, columns: TokenColumns, notes: Counter[str]) -> Record:
    text = _comment(sentence, "text")
    extents = spacing.locate(sentence.tokens, text) if text else None
    if text is None or extents is None:
        if text:
            notes["texts joined from their tokens, which differ from the “# text” line"] += 1
        text, extents = spacing.join(sentence.tokens, by_character=columns.by_character)
    runs = decode(sentence.tags)
    for run in runs:
        if columns.opens_with_b and (first := sentence.tags[run.start]) and first.role in "IE":
            notes["spans taken although their B- tag is missing"] += 1
    final = Final(of_spans(spans_of(runs, extents))) if sentence.tags else None
    return Record(values.filled(text, "the sentence"), final=final, line=sentence.line)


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
