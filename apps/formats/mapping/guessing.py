"""What a column is likely to be, to judge by its name and its first few thousand cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import islice

from apps.core.numbers import as_number
from apps.formats.mapping import column_names as names
from apps.formats.mapping.column_names import is_named, is_note
from apps.formats.mapping.gaps import is_gap
from apps.formats.mapping.grid import Cells, Grid
from apps.formats.mapping.header_rows import NUMBER_OR_DATE

Code = str | float
MOST_LABELS = 60
_MOST_ITEMS_COMPARED = 500_000
_UNSPACED = re.compile("[\u0e00-\u0e7f\u3040-\u9fff]")  # Thai, Japanese and Chinese
RESULT = re.compile(r'\[?\{"(choices|start|end|rating|taxonomy|ranker)')  # of Label Studio


def filled(column: str, rows: Sequence[Cells]) -> list[str]:
    return [cell for row in rows if (cell := row[column]) and not is_gap(cell)]


def codes_in(cell: str) -> frozenset[Code]:
    """Loosely, since it is not yet known how labels are separated."""
    if (number := as_number(cell)) is not None:
        return frozenset([number])
    return frozenset(filter(None, (part.strip(" '\"[]{}().").casefold() for part in re.split("[,;|#]", cell))))


def share_of_labels(cells: Sequence[str], labels: Collection[str]) -> float:
    if not (known := {code for label in labels for code in codes_in(label)}):
        return 0
    return sum(count for cell, count in Counter(cells).items() if known & codes_in(cell)) / max(len(cells), 1)


def follows(column: str, others: Sequence[str], rows: Sequence[Cells]) -> float:
    """The share of the values of `others` that always have the same cell in `column`."""
    cells = defaultdict(set)
    for row in rows:
        cells[tuple(row[each] for each in others)].add(row[column])
    return sum(len(each) == 1 for each in cells.values()) / max(len(cells), 1)


def varies(column: str, within: Sequence[str], rows: Sequence[Cells]) -> bool:
    """Whether any rows that are alike in the columns `within` differ in this one."""
    return bool(within) and follows(column, within, rows) < 1


def _words_per_cell(cells: Sequence[str]) -> float:
    cells = cells[:200]
    words = sum(len(re.findall(r"[^\W\d_]\S*", cell)) + len(_UNSPACED.findall(cell)) / 3 for cell in cells)
    return words / max(len(cells), 1)


def prose_columns(columns: Iterable[str], rows: Sequence[Cells]) -> list[str]:
    """Those that could be the text, the likeliest first."""
    weights = {}
    for column in columns:
        cells = [cell for cell in filled(column, rows) if not cell.startswith(("[", "{"))]
        is_text, words = is_named(column, names.TEXT), _words_per_cell(cells)
        is_varied = len(set(cells)) > min(MOST_LABELS, len(rows) // 10) or words >= 12
        if (is_text and words) or (words >= 1.8 and is_varied):
            weights[column] = (is_text, not is_named(column, names.NOTE), words * len(cells))
    return sorted(weights, key=weights.__getitem__, reverse=True)


def _filled_cells(columns: Iterable[str], rows: Sequence[Cells]) -> dict[str, list[str]]:
    """Of the columns that are not empty, and are named like neither an id nor a note."""
    wanted = (column for column in columns if not is_named(column, names.ID) and not is_note(column))
    return {column: cells for column in wanted if (cells := filled(column, rows))}


def word_columns(columns: Iterable[str], rows: Sequence[Cells]) -> list[str]:
    """Those with a different word in most rows, as in a list of words to label."""
    return [
        column
        for column, cells in _filled_cells(columns, rows).items()
        if 2 * len(set(cells)) > len(rows) and 2 * sum(not re.search(r"\d", cell) for cell in cells) > len(rows)
    ]


def repeats_items(grid: Grid, item: Sequence[str], rater: str) -> bool:
    """Whether any item has rows by two people. That can show late, in a file that is sorted by person."""
    first_rater: dict[int, int] = {}
    for row in islice(grid.all_rows(), _MOST_ITEMS_COMPARED):
        key, who = hash(tuple(row[each] for each in item)), hash(row[rater])
        if row[rater] and first_rater.setdefault(key, who) != who:
            return True
    return False


def share_repeated(rows: Sequence[Cells], item: Sequence[str], rater: str) -> float:
    """The share of rows that are a further person's on their item."""
    judgments = {(row[rater], *(row[each] for each in item)) for row in rows}
    return (len(judgments) - len({each[1:] for each in judgments})) / max(len(rows), 1)


def is_judgment(column: str, rows: Sequence[Cells], item: Sequence[str], rater: str) -> bool:
    """Whether it has a few values, which depend on both the item and the person."""
    is_few = len(set(filled(column, rows))) <= max(2, min(12, len(rows) // 2))
    return is_few and varies(column, item, rows) and varies(column, [rater], rows)


def answer_columns(
    columns: Sequence[str], rows: Sequence[Cells], labels: Collection[str], item: Sequence[str], rater: str | None
) -> list[str]:
    """Those that could hold the answers. Each sign in turn narrows them down, unless none of them shows it."""
    cells = _filled_cells(columns, rows)

    def is_no_trait(column: str) -> bool:
        return not rater or varies(column, [rater], rows)

    def has_few_codes(column: str) -> bool:
        are_times = all(":" in cell for cell in cells[column][:50])
        return len(set(cells[column])) <= 2 * MOST_LABELS and not are_times

    signs: list[Callable[[str], bool]] = [
        lambda column: share_of_labels(cells[column], labels) >= 0.8,
        lambda column: any(map(RESULT.match, cells[column])),
        lambda column: varies(column, item, rows) and is_no_trait(column),
        is_no_trait,
        has_few_codes,
        lambda column: is_named(column, names.ANSWER) and not is_named(column, names.MODEL),
    ]
    found = list(cells)
    for sign in signs:
        found = list(filter(sign, found)) or found
    return found


def label_column(columns: Iterable[str], rows: Sequence[Cells], labels: Collection[str]) -> str | None:
    """The only one that holds the labels. Numbers are no evidence, since any count may be 1, 2 or 3."""
    found = [
        column
        for column in columns
        if share_of_labels(cells := filled(column, rows), labels) >= 0.95
        and not is_named(column, names.MODEL)
        and (is_named(column, names.ANSWER) or not all(map(NUMBER_OR_DATE.fullmatch, cells)))
    ]
    return found[0] if len(found) == 1 else None


def id_column(columns: Sequence[str], rows: Sequence[Cells], texts: Sequence[str], rater: str | None) -> str | None:
    """One that has a value for each item. With no text to go by, it need not be named like an id."""
    likely = [column for column in columns if is_named(column, names.ID)]
    if not texts:
        likely += columns if rater else columns[:1]
    for column in likely:
        ids = {row[column] for row in rows}
        if "" in ids or any(varies(text, [column], rows) for text in texts):
            continue
        if not rater and len(ids) == len(rows):
            return column
        # Items have several raters, and few raters have an item twice.
        judgments = len({(row[column], row[rater]) for row in rows}) if rater else 0
        if judgments > len(ids) and judgments >= 0.9 * len(rows):
            return column
    return None


def group_column(columns: Sequence[str], rows: Sequence[Cells], texts: Sequence[str]) -> str | None:
    """An id that several texts share, and that nearly every text has only one of."""
    named = (column for column in columns if is_named(column, names.ID))
    return next((column for column in named if 0.9 <= follows(column, texts, rows) < 1), None)
