"""Whether a file has a token on each line, and how to read it, given what a person has said of its columns."""

import re
from dataclasses import replace
from itertools import combinations
from weakref import WeakKeyDictionary

from apps.formats.conll.columns import TokenColumns, infer
from apps.formats.conll.header import ANNOTATOR, PART_OF_SPEECH, TOKEN, is_named, names_both
from apps.formats.conll.sample import Sample, take_sample
from apps.formats.conll.tag_columns import NO_TAG, UNMARKED, TagColumn, column_of
from apps.formats.conll.tags import is_tag, is_typed
from apps.formats.doubts import Choice, Doubt
from apps.formats.format import Match, column_options
from apps.formats.layers import which
from apps.formats.mapping.choices import Role
from apps.formats.objects import key_named
from apps.formats.records import FormatError, ReadOptions
from apps.formats.source import Source
from apps.formats.values import listed, shown
from apps.formats.workbooks.sheet import Sheet

_A_COLUMN_EACH = (
    "A file with a token on each row needs a column of tags for each person, and no column that says who answered. "
    "Arrange it so and name those with --annotator-columns, or import each person's rows with --annotator."
)
_LOOKS = WeakKeyDictionary[Source | Sheet, dict[bool, tuple[Sample, TokenColumns]]]()


def match(source: Source | Sheet, options: ReadOptions) -> Match:
    for_spans = options.answer_key == "spans"
    names = [name for _, name in column_options(options) if not name.isdecimal()]
    if (names and not for_spans) or _begins_as_items(source, for_spans):
        return Match.NO
    sample, columns = _first_look(source, options)
    if not (rows := sample.rows) or (names and not sample.titles):
        return Match.NO
    tokens = column_of(rows, columns.token)
    if sum(" " in cell for cell in tokens) * 5 > len(rows):
        return Match.NO
    in_sentences = len(rows) >= 2 * len(sample.sentences) > 2
    top = sample.header.cells if sample.header else rows[0]
    names_text = len(top) > 1 and "text" in map(str.casefold, top) and not any(map(is_tag, top))
    if columns.tag:
        typed = columns.tag.has_brackets or any(is_typed(columns.tag.cell(row)) for row in rows)
        is_titled = any(is_named(title, TOKEN) for title in sample.titles)
        is_table = sample.dialect.delimiter in ",;" and len(sample.sentences) == 1
        if names_text and not for_spans:
            return Match.NO
        if is_table or (names_text and not is_titled):
            # Its rows could be items, which happen to be single words.
            fits = (typed or is_titled) if for_spans else (typed and is_titled)
            return Match.CERTAIN if fits else Match.NO
        tagged = [row for sentence in sample.sentences if any(len(row) > 1 for row in sentence) for row in sentence]
        if sum(len(row) == columns.width for row in tagged) * 2 > len(tagged):
            # Outside a span project, a column of only B and O is more likely grades or blood groups.
            is_plain = in_sentences and columns.token < columns.tag.at and not columns.tag.has_numbers
            return Match.CERTAIN if for_spans or typed or is_plain else Match.NO
    if names or names_text:
        return Match.NO
    if for_spans and columns.numbered and (in_sentences or columns.width == 10):
        return Match.CERTAIN
    if for_spans and names_both(sample.titles):
        return Match.CERTAIN  # so that it is refused for its tags, and no word becomes an item
    lone_tokens = sum(len(row) == 1 for row in rows) >= 0.98 * len(rows)
    return Match.LIKELY if for_spans and in_sentences and lone_tokens else Match.NO


def _first_look(source: Source | Sheet, options: ReadOptions) -> tuple[Sample, TokenColumns]:
    """Kept, since recognising a file and reading it begin alike."""
    looks, may_have_header = _LOOKS.setdefault(source, {}), options.header_rows != 0
    if may_have_header not in looks:
        sample = take_sample(source, may_have_header=may_have_header)
        looks[may_have_header] = sample, infer(sample)
    return looks[may_have_header]


def is_token_table(source: Source | Sheet, options: ReadOptions) -> bool:
    """For a file that is known to be a table, and must not be read as an item on each row."""
    return options.answer_key == "spans" and match(source, options) is Match.CERTAIN


def _begins_as_items(source: Source | Sheet, for_spans: bool) -> bool:
    """Most tables show at once that they are no token files, which saves taking a sample."""
    if isinstance(source, Sheet):
        rows = (row.cells for row in source.head)
    else:
        rows = (re.split(r'[\t,;"\r\n]+| +(?=\S+\s*$)', line.text[:1000]) for line in source.head)
    top = [cell.strip() for cell in next(rows, []) if cell]
    if len(top) < 2 or "text" not in map(str.casefold, top) or top[0].startswith("#") or any(map(is_tag, top)):
        return False
    return not for_spans or not (names_both(top) or any(is_tag(cell.strip()) for row in rows for cell in row))


def find_columns(source: Source | Sheet, options: ReadOptions) -> tuple[Sample, TokenColumns]:
    sample, columns = _first_look(source, options)
    named = _named_columns(sample, options)
    _refuse_several_annotators(sample)

    def having(*roles: Role) -> list[int]:
        return [at for at, (_, role) in named.items() if role in roles]

    token, id = next(iter(having(Role.TEXT)), None), next(iter(having(Role.ID, Role.GROUP)), None)
    if named:
        columns = infer(sample, token, having(Role.ANSWER, Role.FINAL, Role.OWN_ANSWER), id)
    for at, (flag, _) in named.items():
        if at >= columns.width:
            raise FormatError(f"{flag} is {at + 1}, but the file's last column is {columns.width}.")
    if any(each.at == columns.token for each in columns.tags):
        raise FormatError(f"Column {columns.token + 1} cannot hold both the tokens and the tags.")
    if len(having(Role.ANSWER, Role.FINAL)) > 1:
        raise FormatError("Only one column of tags can be the final. Name each person's with --annotator-columns.")
    titles = dict(enumerate(sample.titles))
    if token is None and is_named(titles.get(columns.token, ""), PART_OF_SPEECH):
        raise FormatError(f"No column of {listed(sample.titles)} holds the tokens. If one does, give --text-column.")
    if not columns.tags and columns.width == 1 and _are_tags(column_of(sample.rows, 0)):
        raise FormatError("The file has a column of tags, and no column of tokens.")
    if people := {at: titles.get(at) or f"column {at + 1}" for at in having(Role.OWN_ANSWER)}:
        tags = tuple(replace(each, annotator=people.get(each.at, "")) for each in columns.tags)
        return sample, replace(columns, tags=tags)
    rest = {cell for row in sample.rows for cell in row[columns.token + 1 :]} - set(NO_TAG)
    if not columns.tags and rest and (names_both(sample.titles) or not columns.numbered):
        raise FormatError(
            "No column holds tags such as O and B-PER. If one does, give its number with --label-column; "
            "if the file is not a token per line, give another --format."
        )
    if not having(Role.ANSWER, Role.FINAL):
        _ask_if_annotators(sample, columns)
    return sample, _with_attribute(columns, options.layer)


def _are_tags(cells: list[str]) -> bool:
    return any(map(is_typed, cells)) and sum(map(is_tag, cells)) >= 0.7 * len(cells)


def _named_columns(sample: Sample, options: ReadOptions) -> dict[int, tuple[str, str]]:
    """By position, the flag that names the column and the role that it gives."""
    named = {}
    for flag, name, role in options.named():
        if role == Role.ANNOTATOR:
            raise FormatError(_A_COLUMN_EACH)
        if (title := key_named(name, sample.titles)) is not None:
            named[sample.titles.index(title)] = flag, role
        elif re.fullmatch("[1-9][0-9]?", name):
            named[int(name) - 1] = flag, role
        elif sample.titles:
            raise FormatError(
                f"There is no column {shown(name)}, which {flag} names. There is {listed(sample.titles)}."
            )
        else:
            raise FormatError(f"The file's columns have no names. Give {flag} a number, from 1, not {shown(name)}.")
    return named


def _refuse_several_annotators(sample: Sample) -> None:
    for at, title in enumerate(sample.titles):
        names = set(column_of(sample.rows, at)) - {""}
        if is_named(title, ANNOTATOR) and len(names) > 1 and not any(map(is_tag, names)):
            raise FormatError(_A_COLUMN_EACH)


def _ask_if_annotators(sample: Sample, columns: TokenColumns) -> None:
    """Two named columns that share labels and often agree are two readings, not two layers."""
    plain = sorted((each for each in (*columns.tags, *columns.other_tags) if not each.key), key=lambda each: each.at)
    pairs = combinations([each for each in plain if each.at < len(sample.titles)], 2)
    if alike := sorted({each.at for pair in pairs if _mostly_agree(sample, *pair) for each in pair}):
        names = [sample.titles[at] or str(at + 1) for at in alike]
        choices = [Choice(f"{shown(name)} is the final", {"label_column": name}) for name in names]
        people = Choice("Each is the work of the person whom it is named after", {"annotator_columns": names})
        raise Doubt(f"The columns {listed(names)} hold similar tags. Whose are they?", [people, *choices])


def _mostly_agree(sample: Sample, one: TagColumn, other: TagColumn) -> bool:
    pairs = [(one.cell(row), other.cell(row)) for row in sample.rows]
    same = [first == second for first, second in pairs if first not in UNMARKED or second not in UNMARKED]
    titles = {re.sub(r"\d+$|[\W_][A-Za-z]$", "", sample.titles[each.at]) for each in (one, other)}
    are_people = len(titles) == 1 and is_named(titles.pop(), ANNOTATOR)
    return are_people or sum(same) * 3 >= len(same) > 0


def _with_attribute(columns: TokenColumns, layer: str | None) -> TokenColumns:
    """Choose among the attributes that hold entities."""
    every = (*columns.tags, *columns.other_tags)
    keyed = {each.key: each for each in every if each.key}
    if layer and keyed:
        if (key := key_named(layer, keyed)) is None:
            raise which(f"No attribute {shown(layer)} holds entities. Which is meant?", "layer", keyed)
        return replace(columns, tags=(keyed[key],), other_tags=tuple(each for each in every if each.key != key))
    if columns.tag and columns.tag.key and len(marking := [key for key in keyed if keyed[key].marks_anything]) > 1:
        raise which("The tokens have entities under several attributes. Which gives the spans?", "layer", marking)
    return columns
