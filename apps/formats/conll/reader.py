"""A token file's sentences as records."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from apps.formats import values
from apps.formats.conll import spacing
from apps.formats.conll.shape import (
    DOCSTART,
    FENCE,
    KEYED_COMMENT,
    NO_TAG,
    NUMBER,
    PLACED,
    Shape,
    find_shape,
    is_header,
)
from apps.formats.conll.tags import OUTSIDE, Tag, decode, is_tag, marked, spans_of
from apps.formats.records import BadRow, Final, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.values import RowError, shown

_KEPT_COMMENTS = ("text", "text_json", "sent_id", "sent_id_json", "id", "newdoc id")


@dataclass
class _Sentence:
    line: int = 0
    comments: dict[str, str] = field(default_factory=dict)
    tokens: list[str] = field(default_factory=list)
    tags: list[Tag | None] = field(default_factory=list)
    untagged_line: int = 0
    fault: BadRow | None = None


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    shape = find_shape(source, options)
    ids, document = _Ids(), None
    for sentence in _sentences(source, shape, notes):
        document = sentence.comments.get("newdoc id", document)
        if sentence.fault:
            yield sentence.fault
        elif sentence.tags and sentence.untagged_line:
            yield BadRow(sentence.untagged_line, "the token has no tag, although others in its sentence have")
        elif sentence.tokens:
            try:
                record = _record(sentence, shape, notes)
                ids.give(record, _comment(sentence, "sent_id") or _comment(sentence, "id"), notes)
            except RowError as error:
                yield BadRow(sentence.line, str(error))
                continue
            record.meta = {"document": document.strip()} if document else {}
            yield record


def _sentences(source: Source, shape: Shape, notes: Counter[str]) -> Iterator[_Sentence]:
    sentence, begun = _Sentence(), False
    for line in source.lines(notes):
        text, cells = shape.dialect.plain(line.text), shape.dialect.split(line.text)
        is_comment = _is_comment(text, cells, shape, within=bool(sentence.tokens))
        keyed = KEYED_COMMENT.fullmatch(text) if is_comment else None
        is_break = not cells or DOCSTART in cells[: shape.token + 1]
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
                _add_token(sentence, line.number, cells, shape, notes)
        except RowError as error:
            sentence.fault = sentence.fault or BadRow(line.number, str(error))
    yield sentence


def _is_comment(text: str, cells: list[str], shape: Shape, *, within: bool) -> bool:
    """`#` and `#hashtag` are tokens wherever the rest of the line is a token's."""
    if not text.startswith("#") or not cells:
        return shape.tag is not None and FENCE.match(text) is not None
    if KEYED_COMMENT.match(text):
        return True
    if len(cells) == 1:
        return shape.numbered or (shape.tag is not None and not within)
    if shape.dialect.delimiter == "\t":
        return "\t" not in text.strip() and not (len(cells) == shape.width and is_tag(cells[-1]))
    if shape.tag is None or len(cells) != shape.width:
        return True
    return not (within or is_tag(cells[shape.tag]) or not shape.all_marked)


def _add_token(sentence: _Sentence, line: int, cells: list[str], shape: Shape, notes: Counter[str]) -> None:
    if shape.numbered and not NUMBER.fullmatch(cells[0]):
        raise RowError(f"the line begins with {shown(cells[0])}, where the others have their token's number")
    if shape.numbered and shape.width == 10 and not cells[0].isdecimal():
        return  # CoNLL-U lists a contraction beside its words, and words that are only implied
    if len(cells) > shape.width and shape.dialect.delimiter != "\t":
        raise RowError(f"the line has {len(cells)} columns, but most have {shape.width}")
    if len(cells) <= shape.token:
        raise RowError(f"the line has no token in column {shape.token + 1}")
    token = cells[shape.token] if shape.width > 1 else " ".join(cells)
    cell = cells[shape.tag] if shape.tag is not None and shape.tag < len(cells) else ""
    if shape.placed and (found := PLACED.fullmatch(token)):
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
        sentence.tags.append(_tag(cell, shape))
    if any(at < len(cells) and cells[at] not in (OUTSIDE, *NO_TAG) for at in shape.other_tags):
        notes["tags in further columns not kept (choose a column with --label-column)"] += 1


def _tag(cell: str, shape: Shape) -> Tag | None:
    if cell == OUTSIDE:
        return None
    if tag := marked(cell):
        return tag
    if shape.all_marked or cell.isdecimal() or cell == "o":
        raise RowError(f"the tag {shown(cell)} is neither the letter O nor of the form B-PER")
    return Tag("I", cell)


def _comment(sentence: _Sentence, key: str) -> str | None:
    """The JSON form holds what a line cannot: line breaks, tabs and spaces at the edges."""
    if quoted := sentence.comments.get(f"{key}_json"):
        return values.string(values.parse_json(quoted), f"{key}_json")
    return sentence.comments.get(key, "").strip() or None


def _record(sentence: _Sentence, shape: Shape, notes: Counter[str]) -> Record:
    text = _comment(sentence, "text")
    extents = spacing.locate(sentence.tokens, text) if text else None
    if text is None or extents is None:
        if text:
            notes["texts joined from their tokens, which differ from the “# text” line"] += 1
        text, extents = spacing.join(sentence.tokens, by_character=shape.by_character)
    runs = decode(sentence.tags)
    for run in runs:
        if shape.opens_with_b and (first := sentence.tags[run.start]) and first.role in "IE":
            notes["spans taken although their B- tag is missing"] += 1
    final = Final({"spans": spans_of(runs, extents)}) if sentence.tags else None
    return Record(values.filled(text, "the sentence"), final=final, line=sentence.line)


class _Ids:
    """Ids that are the same whenever this file is read, and differ from those of the corpus's other files.

    The first sentence stands for the file, so that mending or adding others leaves the remaining ids alone.
    """

    def __init__(self) -> None:
        self._opening = b""
        self._times = Counter[str]()
        self._given: set[str] = set()

    def give(self, record: Record, given: str | None, notes: Counter[str]) -> None:
        self._opening = self._opening or hashlib.blake2b(record.text.encode()).digest()
        stem = hashlib.blake2b(record.text.encode(), key=self._opening, digest_size=8).hexdigest()
        self._times[stem] += 1
        record.id = stem if self._times[stem] == 1 else f"{stem}-{self._times[stem]}"
        if given in self._given:
            notes["sentences given a new id, since theirs is taken"] += 1
        elif given:
            self._given.add(given)
            record.id, record.spare_id = values.name(given, "the id", values.MAX_ID), record.id
