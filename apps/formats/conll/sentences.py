"""A token file's lines, gathered into sentences."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from apps.formats.conll.boundaries import number_in
from apps.formats.conll.columns import TokenColumns
from apps.formats.conll.sample import DOCSTART, FENCE, KEYED_COMMENT, Sample
from apps.formats.conll.tags import is_tag
from apps.formats.records import BadRow
from apps.formats.source import Line

DOCUMENT_COMMENTS = ("newdoc id", "document_id", "doc_id")
_KEPT_COMMENTS = ("text", "text_json", "sent_id", "sent_id_json", "id", "global.Entity", *DOCUMENT_COMMENTS)


@dataclass
class Sentence:
    comments: dict[str, str] = field(default_factory=dict)
    rows: list[tuple[int, list[str]]] = field(default_factory=list)  # each with its line's number
    names: dict[int, str] = field(default_factory=dict)  # by column, what its rows say of the sentence
    fault: BadRow | None = None


def sentences(lines: Iterable[Line], sample: Sample, columns: TokenColumns, notes: Counter[str]) -> Iterator[Sentence]:
    dialect, header, boundaries = sample.dialect, sample.header, columns.boundaries
    is_table = bool(boundaries.columns) or boundaries.counter is not None
    sentence = Sentence()
    for number, text, fault in dialect.whole_rows(lines) if dialect.quoted else lines:
        cells = dialect.split(text := text.lstrip("\ufeff"))  # files joined end to end each bring a byte-order mark
        if not cells and boundaries.sentence is not None:
            continue
        if not cells or DOCSTART in cells[: columns.token + 1]:
            yield sentence
            sentence = Sentence(names=sentence.names)
            continue
        if header and cells == header.cells:
            notes["lines read as a header"] += 1
        elif text[0] in '#"`' and _is_comment(text := dialect.plain(text), cells, sample, columns, sentence):
            keyed = KEYED_COMMENT.fullmatch(text)
            if not keyed or keyed[1] not in _KEPT_COMMENTS:
                notes["comment lines not kept"] += 1
                continue
            # Files that were joined end to end lack the blank line, but the next sentence's comments show the place.
            if sentence.rows:
                yield sentence
                sentence = Sentence()
            sentence.comments[keyed[1]] = keyed[2]
        elif header and number < header.line:
            notes["lines above the header skipped"] += 1
        else:
            if is_table and (names := _next_names(sentence, cells, columns)) is not None:
                if sentence.rows:
                    yield sentence
                    sentence = Sentence()
                sentence.names = names
            sentence.rows.append((number, cells))
        if fault and not sentence.fault and not (header and number <= header.line):
            sentence.fault = BadRow(number, fault)
    yield sentence


def _next_names(sentence: Sentence, cells: list[str], columns: TokenColumns) -> dict[int, str] | None:
    """None unless the row begins another sentence."""
    boundaries = columns.boundaries
    names = sentence.names | {at: cells[at] for at in boundaries.columns if at < len(cells) and cells[at]}
    if names != sentence.names:
        return names
    at, last = boundaries.counter, sentence.rows[-1][1] if sentence.rows else []
    if at is None or at >= min(len(cells), len(last)):
        return None
    return names if number_in(cells[at]) < number_in(last[at]) or cells[at] == last[at] else None


def _is_comment(text: str, cells: list[str], sample: Sample, columns: TokenColumns, sentence: Sentence) -> bool:
    """A line that begins with # may be a token, such as a hashtag. It is one if the rest of it fits the columns."""
    tag, within = columns.tag, bool(sentence.rows)
    if not text.startswith("#"):
        return tag is not None and FENCE.match(text) is not None
    if KEYED_COMMENT.match(text):
        return True
    if len(cells) == 1:
        return columns.numbered or (tag is not None and not within and not (tag.omits_o and " " not in text))
    if sample.dialect.delimiter == "\t":
        return "\t" not in text.strip() and not (len(cells) == columns.width and is_tag(cells[-1]))
    if tag is None:
        return True
    if tag.at < len(cells) and is_tag(cells[tag.at]) and (len(cells) == columns.width or sample.dialect.quoted):
        return False
    return len(cells) != columns.width or not (within or not tag.has_prefixes)
