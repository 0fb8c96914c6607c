"""How a token file's lines divide into columns, and which column holds what, inferred from its first lines."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from apps.core.words import is_unspaced
from apps.formats.cells import Dialect, Row, split_rows
from apps.formats.conll.tags import OUTSIDE, decode, is_tag, parse_tag
from apps.formats.format import Match, column_options
from apps.formats.records import FormatError, ReadOptions
from apps.formats.source import Line, Source
from apps.formats.values import shown

_SPACES = re.compile(r"[ \t]+")
_QUOTED_TAG = re.compile(r'\t"O"(\t|$)|\t"[BIES]-|(^|\t)""""\t')
SAMPLE_LINES = 5000
SAMPLE_SIZE = 100_000  # characters
MAX_COLUMNS = 30
NO_TAG = ("", "_", "-")
DOCSTART = "-DOCSTART-"
KEYED_COMMENT = re.compile(r"# ?(\w[\w.]*(?: id)?) ?= ?(.*)", re.DOTALL)
# The Weibo corpus writes each character with its position in the word, and a lost character as a run of U+FFFD.
WITH_POSITION = re.compile(r"(\ufffd+|.)[0-9]{1,2}")
NUMBER = re.compile(r"[0-9]+([-.,][0-9]+)?(E\+[0-9]+)?")
FENCE = re.compile(r"```\w*\s*$")

_TOKEN_TITLES = {"token", "tokens", "word", "words", "form"}
_TAG_TITLES = {"tag", "tags", "label", "labels", "ner", "ner_tag", "ner_tags", "entity", "iob", "bio"}
# The phrase chunks of CoNLL-2000 and 2003 are tagged just as entities are.
_CHUNKS = {"NP", "VP", "PP", "ADJP", "ADVP", "SBAR", "PRT", "CONJP", "INTJ", "LST", "UCP", "NC", "VC", "PC"}

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class TokenDialect:
    """How lines divide into cells: as a corpus tool wrote them, or as a spreadsheet saved them again."""

    delimiter: str  # a space stands for any run of spaces and tabs
    quoted: bool = False

    def split(self, line: str) -> list[str]:
        """No cells for a line that ends a sentence. An ideographic or no-break space can be a token."""
        if not line.strip():
            return []
        line = line.rstrip("\r\n\t ")
        if self.quoted:
            [row] = split_rows([Line(0, line)], Dialect(self.delimiter), Counter())
            found = [cell.strip(" ") for cell in row.cells] if isinstance(row, Row) else [line]
            while found and not found[-1]:
                found.pop()
            return found
        if self.delimiter == "\t" and "\t" in line:
            return [cell.strip(" ") for cell in line.split("\t")]
        return _SPACES.split(line.lstrip("\t "))

    def plain(self, line: str) -> str:
        """A comment line without the quotes and empty cells that a spreadsheet gave it."""
        line = line.rstrip("\r\n")
        if self.quoted and line.startswith(("#", '"#')) and len(found := self.split(line)) == 1:
            return found[0]
        return line


def _find_dialect(lines: Sequence[str]) -> TokenDialect:
    rows = [row for line in lines if (row := line.strip(" \t\r\n")) and not row.startswith(("#", '"#'))]
    tabbed = sum("\t" in row for row in rows)
    for delimiter in ",;":
        tagged = sum(any(is_tag(cell.strip('"')) for cell in row.split(delimiter)[1:]) for row in rows)
        if tagged * 2 > len(rows) > tabbed * 2:
            return TokenDialect(delimiter, quoted=True)
    if tabbed < sum("\t" not in row and " " in row for row in rows):
        return TokenDialect(" ")
    # Corpora quote nothing, so a quote that stands alone is a token and settles the matter.
    lone_quote = any('"' in row.split("\t") for row in rows)
    return TokenDialect("\t", quoted=not lone_quote and any(map(_QUOTED_TAG.search, rows)))


@dataclass(frozen=True)
class TokenColumns:
    dialect: TokenDialect
    width: int
    token: int  # this and the tags are column numbers, from 0
    tag: int | None
    other_tags: tuple[int, ...]  # such as a nested layer
    numbered: bool  # the first column numbers the tokens
    has_prefixes: bool  # most tags have B- or I-, so a bare label is an error and not the IO scheme
    opens_with_b: bool  # most spans do, so one that opens with I- is an error and not IOB1
    has_positions: bool  # see WITH_POSITION
    by_character: bool  # every token is one character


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
    columns = _infer(dialect, sentences)
    if sum(" " in cell for cell in _column(rows, columns.token)) * 5 > len(rows):
        return Match.NO
    for_spans, in_sentences = options.answer_key == "spans", len(rows) >= 2 * len(sentences) > 2
    if columns.tag is not None and columns.dialect.delimiter in ",;" and len(sentences) == 1:
        return Match.NO  # with no blank line it is a table, whose rows may name their sentence in a column
    tagged = [row for sentence in sentences if any(len(row) > 1 for row in sentence) for row in sentence]
    if columns.tag is not None and sum(len(row) == columns.width for row in tagged) * 2 > len(tagged):
        # Outside a span project, a column of only B and O is more likely grades or blood groups.
        typed = any(len(cell) > 2 and parse_tag(cell) for cell in _column(rows, columns.tag))
        return Match.CERTAIN if for_spans or typed or (in_sentences and columns.token < columns.tag) else Match.NO
    if for_spans and columns.numbered and (in_sentences or columns.width == 10):
        return Match.CERTAIN
    lone_tokens = sum(len(row) == 1 for row in rows) >= 0.98 * len(rows)
    return Match.LIKELY if for_spans and in_sentences and lone_tokens else Match.NO


def find_columns(source: Source, options: ReadOptions) -> TokenColumns:
    named = {}
    for flag, name in column_options(options):
        if flag not in ("--text-column", "--label-column"):
            raise FormatError(f"CoNLL has no column for ids or annotators. Leave out {flag}, or give another --format.")
        if not re.fullmatch("[1-9][0-9]?", name):
            raise FormatError(f"CoNLL columns have no names. Give {flag} a number, from 1, not {shown(name)}.")
        named[flag] = int(name) - 1
    dialect, sentences = _sample(source)
    columns = _infer(dialect, sentences, named.get("--text-column"), named.get("--label-column"))
    for flag, position in named.items():
        if position >= columns.width:
            raise FormatError(f"{flag} is {position + 1}, but the file's last column is {columns.width}.")
    if columns.tag == columns.token:
        raise FormatError(f"Column {columns.token + 1} cannot hold both the tokens and the tags.")
    rest = {cell for sentence in sentences for row in sentence for cell in row[columns.token + 1 :]} - set(NO_TAG)
    if columns.tag is None and rest and not columns.numbered:
        raise FormatError(
            "No column holds tags such as O and B-PER. If one does, give its number with --label-column; "
            "if the file is not a token per line, give another --format."
        )
    return columns


def _sample(source: Source) -> tuple[TokenDialect, list[list[list[str]]]]:
    lines, size = [], 0
    for _, text, _ in islice(source.lines(Counter()), SAMPLE_LINES):
        if not (text.startswith(DOCSTART) or KEYED_COMMENT.match(text) or FENCE.match(text)):
            lines.append(text[:SAMPLE_SIZE])
            if (size := size + len(text)) > SAMPLE_SIZE:
                break
    dialect = _find_dialect(lines)
    sentences: list[list[list[str]]] = [[]]
    for line in lines:
        if not (cells := dialect.split(line)):
            sentences.append([])
        elif not is_header(cells) and (not cells[0].startswith("#") or any(map(is_tag, cells[1:]))):
            sentences[-1].append(cells)
    return dialect, [sentence for sentence in sentences if sentence]


def _infer(
    dialect: TokenDialect, sentences: Sequence[Rows], token: int | None = None, tag: int | None = None
) -> TokenColumns:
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
    labels = {at: {found.label for cell in set(_column(rows, at)) if (found := parse_tag(cell))} for at in candidates}
    layers = [at for at in candidates if not labels[at] or not labels[at] <= _CHUNKS] or candidates
    if tag is None and layers:
        # The first, since a nested layer or a system's output follows the main one.
        tag = next((at for at in layers if set(_column(rows, at)) - {OUTSIDE, *NO_TAG}), layers[0])
    inside = [cell for cell in _column(rows, tag) if cell not in (OUTSIDE, *NO_TAG)] if tag is not None else []
    tokens = _column(rows, token)
    bare = [parts[1] for cell in tokens if (parts := WITH_POSITION.fullmatch(cell))]
    has_positions = len(bare) >= 0.98 * len(tokens) and any(map(is_unspaced, bare))
    by_character = has_positions or (all(len(cell) == 1 for cell in tokens) and is_unspaced("".join(tokens)))
    return TokenColumns(
        dialect=dialect,
        width=width,
        token=token,
        tag=tag,
        other_tags=tuple(at for at in layers if at != tag),
        numbered=numbered,
        has_prefixes=sum(parse_tag(cell) is not None for cell in inside) * 2 >= len(inside) > 0,
        opens_with_b=tag is not None and _opens_with_b(_column(rows, tag)),
        has_positions=has_positions,
        by_character=by_character,
    )


def _column(rows: Rows, at: int) -> list[str]:
    return [row[at] for row in rows if len(row) > at]


def _is_numbered(sentences: Sequence[Rows], column: list[str]) -> bool:
    """Whether the column numbers the tokens. Where every sentence is one token, it must begin at 1."""
    counted = sum(bool(NUMBER.fullmatch(cell)) for cell in column) >= 0.9 * len(column)
    return counted and (len(column) > len(sentences) or column[0] == "1")


def _opens_with_b(cells: list[str]) -> bool:
    tags = [parse_tag(cell) for cell in cells]
    roles = [tag.role for run in decode(tags) if (tag := tags[run.start])]
    return roles.count("I") * 2 < len(roles)


def _holds_tags(column: list[str]) -> bool:
    cells = [cell for cell in column if cell not in NO_TAG]
    if sum(map(is_tag, cells)) >= 0.7 * len(cells):
        return bool(cells)
    # The IO scheme may write bare labels, so the only sign of tags is that many cells are O.
    return cells.count(OUTSIDE) >= 0.25 * len(cells)
