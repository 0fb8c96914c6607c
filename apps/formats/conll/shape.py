"""Which column of a token file holds what, told from its opening lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from apps.core.words import is_unspaced
from apps.formats.conll.dialect import Dialect, find_dialect
from apps.formats.conll.tags import OUTSIDE, decode, is_tag, marked
from apps.formats.format import Match, column_options
from apps.formats.records import FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.values import shown

SAMPLE_LINES = 5000
SAMPLE_SIZE = 100_000  # characters
MAX_COLUMNS = 30
NO_TAG = ("", "_", "-")
DOCSTART = "-DOCSTART-"
KEYED_COMMENT = re.compile(r"# ?(\w[\w.]*(?: id)?) ?= ?(.*)", re.DOTALL)
# Weibo follows each character with its place in the word. Characters lost in making the corpus are runs of U+FFFD.
PLACED = re.compile(r"(\ufffd+|.)[0-9]{1,2}")
NUMBER = re.compile(r"[0-9]+([-.,][0-9]+)?(E\+[0-9]+)?")
FENCE = re.compile(r"```\w*\s*$")

_TOKEN_TITLES = {"token", "tokens", "word", "words", "form"}
_TAG_TITLES = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity", "iob", "bio"}
# The phrase chunks of CoNLL-2000 and 2003 are tagged just as entities are.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Shape:
    dialect: Dialect
    width: int
    token: int
    tag: int | None
    other_tags: tuple[int, ...] = ()  # such as a nested layer
    numbered: bool = False  # the first column counts the tokens
    all_marked: bool = False  # so a tag with no B- or I- is a slip, not the IO scheme
    opens_with_b: bool = False  # so a span that opens with I- is a slip, not IOB1
    placed: bool = False
    by_character: bool = False


def is_header(cells: Sequence[str]) -> bool:
    titles = {cell.casefold() for cell in cells}
    return bool(titles & _TOKEN_TITLES and titles & _TAG_TITLES)


def match(source: Source, options: ReadOptions) -> Match:
    if any(not name.isdecimal() for _, name in column_options(options)):
        return Match.NO
    dialect, sentences = _sample(source)
    rows = [row for sentence in sentences for row in sentence]
    if not rows or (len(rows[0]) > 1 and "text" in map(str.casefold, rows[0]) and not any(map(is_tag, rows[0]))):
        return Match.NO
    shape = _infer(dialect, sentences)
    if sum(" " in cell for cell in _column(rows, shape.token)) * 5 > len(rows):
        return Match.NO
    for_spans, in_sentences = options.answer_key == "spans", len(rows) >= 2 * len(sentences) > 2
    if shape.tag is not None and shape.dialect.delimiter in ",;" and len(sentences) == 1:
        return Match.NO  # with no blank line it is a table, whose rows may name their sentence in a column
    tagged = [row for sentence in sentences if any(len(row) > 1 for row in sentence) for row in sentence]
    if shape.tag is not None and sum(len(row) == shape.width for row in tagged) * 2 > len(tagged):
        # Elsewhere, a list of grades or blood groups is the likelier reading of a lone B or O.
        typed = any(len(cell) > 2 and marked(cell) for cell in _column(rows, shape.tag))
        return Match.CERTAIN if for_spans or typed or (in_sentences and shape.token < shape.tag) else Match.NO
    if for_spans and shape.numbered and (in_sentences or shape.width == 10):
        return Match.CERTAIN
    lone_tokens = sum(len(row) == 1 for row in rows) >= 0.98 * len(rows)
    return Match.LIKELY if for_spans and in_sentences and lone_tokens else Match.NO


def find_shape(source: Source, options: ReadOptions) -> Shape:
    named = {}
    for flag, name in column_options(options):
        if flag not in ("--text-column", "--label-column"):
            raise FormatError(f"CoNLL has no column for ids or annotators. Leave out {flag}, or give another --format.")
        if not re.fullmatch("[1-9][0-9]?", name):
            raise FormatError(f"CoNLL columns have no names. Give {flag} a number, from 1, not {shown(name)}.")
        named[flag] = int(name) - 1
    dialect, sentences = _sample(source)
    shape = _infer(dialect, sentences, named.get("--text-column"), named.get("--label-column"))
    for flag, position in named.items():
        if position >= shape.width:
            raise FormatError(f"{flag} is {position + 1}, but the file's last column is {shape.width}.")
    if shape.tag == shape.token:
        raise FormatError(f"Column {shape.token + 1} cannot hold both the tokens and the tags.")
    rest = {cell for sentence in sentences for row in sentence for cell in row[shape.token + 1 :]} - set(NO_TAG)
    if shape.tag is None and rest and not shape.numbered:
        raise FormatError(
            "No column holds tags such as O and B-PER. If one does, give its number with --label-column; "
            "if the file is not a token per line, give another --format."
        )
    return shape


def _sample(source: Source) -> tuple[Dialect, list[list[list[str]]]]:
    lines, size = [], 0
    for _, text, _ in islice(source.lines(Counter()), SAMPLE_LINES):
        if not (text.startswith(DOCSTART) or KEYED_COMMENT.match(text) or FENCE.match(text)):
            lines.append(text[:SAMPLE_SIZE])
            if (size := size + len(text)) > SAMPLE_SIZE:
                break
    dialect = find_dialect(lines)
    sentences: list[list[list[str]]] = [[]]
    for line in lines:
        if not (cells := dialect.split(line)):
            sentences.append([])
        elif not is_header(cells) and (not cells[0].startswith("#") or any(map(is_tag, cells[1:]))):
            sentences[-1].append(cells)
    return dialect, [sentence for sentence in sentences if sentence]


def _infer(dialect: Dialect, sentences: Sequence[Rows], token: int | None = None, tag: int | None = None) -> Shape:
    rows = [row for sentence in sentences for row in sentence]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    # Sentences without tags may outnumber the tagged ones.
    tagged = any(is_tag(cell) for row in rows if len(row) > 1 for cell in row[:MAX_COLUMNS])
    width = widths.most_common(1)[0][0] if widths and (tagged or widths.total() * 2 > len(rows)) else 1
    rows = [row for row in rows if len(row) == width]
    table = [_column(rows, at) for at in range(min(width, MAX_COLUMNS))]
    with_tags = [at for at, column in enumerate(table) if _holds_tags(column)]
    others = [at for at, column in enumerate(table) if at not in with_tags and any(column)]
    numbered = len(others) > 1 and others[0] == 0 and _is_numbered(sentences, table[0])
    if token is None:
        token = others[int(numbered)] if others else 0
    candidates = [at for at in with_tags if at != token]
    labels = {at: {found.label for cell in set(_column(rows, at)) if (found := marked(cell))} for at in candidates}
    layers = [at for at in candidates if not labels[at] or not labels[at] <= _CHUNKS] or candidates
    if tag is None and layers:
        # The first, since a nested layer or a system's output follows the main one.
        tag = next((at for at in layers if set(_column(rows, at)) - {OUTSIDE, *NO_TAG}), layers[0])
    inside = [cell for cell in _column(rows, tag) if cell not in (OUTSIDE, *NO_TAG)] if tag is not None else []
    tokens = _column(rows, token)
    bare = [parts[1] for cell in tokens if (parts := PLACED.fullmatch(cell))]
    placed = len(bare) >= 0.98 * len(tokens) and any(map(is_unspaced, bare))
    by_character = placed or (all(len(cell) == 1 for cell in tokens) and is_unspaced("".join(tokens)))
    return Shape(
        dialect=dialect,
        width=width,
        token=token,
        tag=tag,
        other_tags=tuple(at for at in layers if at != tag),
        numbered=numbered,
        all_marked=sum(marked(cell) is not None for cell in inside) * 2 >= len(inside) > 0,
        opens_with_b=tag is not None and _opens_with_b(_column(rows, tag)),
        placed=placed,
        by_character=by_character,
    )


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at] for row in rows if len(row) > at]


def _is_numbered(sentences: Sequence[Rows], column: list[str]) -> bool:
    """A sentence of one number is no count, unless the number is the first."""
    counted = sum(bool(NUMBER.fullmatch(cell)) for cell in column) >= 0.9 * len(column)
    return counted and (len(column) > len(sentences) or column[0] == "1")


def _opens_with_b(cells: list[str]) -> bool:
    tags = [marked(cell) for cell in cells]
    roles = [tag.role for run in decode(tags) if (tag := tags[run.start])]
    return roles.count("I") * 2 < len(roles)


def _holds_tags(column: list[str]) -> bool:
    cells = [cell for cell in column if cell not in NO_TAG]
    if sum(map(is_tag, cells)) >= 0.7 * len(cells):
        return bool(cells)
    # The IO scheme may write bare labels, which only the many O between them give away.
    return cells.count(OUTSIDE) >= 0.25 * len(cells)
