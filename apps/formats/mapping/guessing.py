"""What a column is likely to be, to judge by its name and its first few thousand cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import combinations, islice

from apps.core.numbers import as_number
from apps.formats.mapping.gaps import is_gap
from apps.formats.mapping.grid import Cells, Grid
from apps.formats.mapping.header_rows import NUMBER_OR_DATE
from apps.formats.values import folded

_RATER = "annotator|rater|coder|worker|labell?er|grader|assessor|evaluator|contributor"
RATER = re.compile(rf"_?({_RATER})[_.]?(id|name|no)?")
# These may as well be a text's author.
PERSON = re.compile(
    r"(user|participant|respondent|reviewer|judge|observer|subject|person)_?(id|name)?|name|who|email|\w*pid"
)
_TEXT = re.compile(r"(input\.)?(sentence|tweet|comment|content|body|message|post|review|utterance|document|.*text)")
_ID = re.compile(
    r"(.*[_.])?(id|no|nr|number|key|index|idx)|\w{1,12}id|#|unit|item|case|instance|subject|doc|segment|row"
)
_ANSWER = re.compile(
    r"(.*[_.])?(label|code|rating|answer|score|class|category|choice|judge?ment|response|annotation)s?"
)
_NOTE = re.compile(r".*(note|comment|remark|memo|reason|rationale|feedback|explanation)s?([_ ].*)?")
FINAL = re.compile(r"(.*[\W_])?(final|gold|consensus|adjudicated|resolved|reconciled|agreed|majority|truth)([\W_].*)?")
_MODEL = re.compile(
    r"(.*[\W_])?(model|pred|prediction|predicted|llm|gpt|chatgpt|claude|gemini|llama|bert|auto)([\W_\d].*)?"
)
_NOT_A_CODER = re.compile(
    r"(.*[\W_])?(round|group|wave|batch|session|page|week|day|month|year|age|condition|site|source|split|length|count"
    r"|gender|sex|mean|average|median|total|sum|agree|agreement|match|diff|difference|confidence|turn|order|speaker)"
)
_NUMBERED_CODER = re.compile(rf".*({_RATER}|judge|observer).*|[acrj]_?\d+")
_MOST_LABELS = 60
_MOST_ITEMS_COMPARED = 500_000
_SETS_TRIED = 4


def is_named(column: str, pattern: re.Pattern[str]) -> bool:
    return bool(pattern.fullmatch(folded(column)[:200]))


def _filled(column: str, rows: Sequence[Cells]) -> list[str]:
    return [cell for row in rows if (cell := row[column]) and not is_gap(cell)]


def _words(cells: Sequence[str]) -> float:
    """Per cell. Chinese, Japanese and Thai have no spaces, so their letters count too."""
    cells = cells[:200]
    words = sum(
        len(re.findall(r"[^\W\d_]\S*", cell)) + len(re.findall("[\u0e00-\u0e7f\u3040-\u9fff]", cell)) / 3
        for cell in cells
    )
    return words / max(len(cells), 1)


def prose_columns(columns: Iterable[str], rows: Sequence[Cells]) -> list[str]:
    """Those that could be the text, the likeliest first."""
    weights = {}
    for column in columns:
        cells = [cell for cell in _filled(column, rows) if not cell.startswith(("[", "{"))]
        is_text, words = is_named(column, _TEXT), _words(cells)
        is_varied = len(set(cells)) > min(_MOST_LABELS, len(rows) // 10) or words >= 12
        if (is_text and words) or (words >= 1.8 and is_varied):
            weights[column] = (is_text, not is_named(column, _NOTE), words * len(cells))
    return sorted(weights, key=weights.__getitem__, reverse=True)


def is_note(column: str) -> bool:
    return is_named(column, _NOTE) and not is_named(column, _TEXT)


def is_named_like_text(column: str) -> bool:
    return is_named(column, _TEXT)


def word_columns(columns: Iterable[str], rows: Sequence[Cells]) -> list[str]:
    """Those with a different word in most rows, as in a list of words to label."""
    cells = {column: _filled(column, rows) for column in columns if not is_named(column, _ID) and not is_note(column)}
    return [
        column
        for column, filled in cells.items()
        if 2 * len(set(filled)) > len(rows) and 2 * sum(not re.search(r"\d", cell) for cell in filled) > len(rows)
    ]


def repeats_items(grid: Grid, item: Sequence[str], rater: str) -> bool:
    """Whether any item has rows by two people. That can show late, in a file that is sorted by person."""
    first: dict[int, int] = {}
    for row in islice(grid.all_rows(), _MOST_ITEMS_COMPARED):
        if row[rater] and first.setdefault(hash(tuple(row[each] for each in item)), hash(row[rater])) != hash(
            row[rater]
        ):
            return True
    return False


def share_repeated(rows: Sequence[Cells], item: Sequence[str], rater: str) -> float:
    """The share of rows that are a further person's on their item."""
    judgments = {(row[rater], *(row[each] for each in item)) for row in rows}
    return (len(judgments) - len({each[1:] for each in judgments})) / max(len(rows), 1)


def follows(column: str, others: Sequence[str], rows: Sequence[Cells]) -> float:
    """The share of the values of `others` that always have the same cell in `column`."""
    cells = defaultdict(set)
    for row in rows:
        cells[tuple(row[each] for each in others)].add(row[column])
    return sum(len(each) == 1 for each in cells.values()) / max(len(cells), 1)


def is_judgment(column: str, rows: Sequence[Cells], item: Sequence[str], rater: str) -> bool:
    """Whether it has a few values, which depend on both the item and the person."""
    is_few = len(set(_filled(column, rows))) <= max(2, min(12, len(rows) // 2))
    return is_few and follows(column, item, rows) < 1 and follows(column, [rater], rows) < 1


def answer_columns(
    columns: Sequence[str], rows: Sequence[Cells], labels: Collection[str], item: Sequence[str], rater: str | None
) -> list[str]:
    """Those that could hold the answers. Where some are far likelier, only those."""
    cells = {column: _filled(column, rows) for column in columns if not is_named(column, _ID) and not is_note(column)}
    found = [column for column, filled in cells.items() if filled]

    def is_short(column: str) -> bool:
        return len(set(cells[column])) <= 2 * _MOST_LABELS and not all(":" in cell for cell in cells[column][:50])

    for test in (
        lambda column: _share_of_labels(cells[column], labels) >= 0.8,
        lambda column: any(re.match(r'\[?\{"(choices|start|end|rating|taxonomy)', cell) for cell in cells[column]),
        lambda column: (
            bool(item) and follows(column, item, rows) < 1 and not (rater and follows(column, [rater], rows) == 1)
        ),
        lambda column: bool(rater) and follows(column, [rater or ""], rows) < 1,
        is_short,
        lambda column: is_named(column, _ANSWER) and not is_named(column, _MODEL) and folded(column) != "label",
    ):
        found = list(filter(test, found)) or found
    return found


def label_column(columns: Sequence[str], rows: Sequence[Cells], labels: Collection[str]) -> str | None:
    """The only one that holds the project's labels. Numbers are no evidence, since any count may be 1, 2 or 3."""
    found = [
        column
        for column in columns
        if _share_of_labels(cells := _filled(column, rows), labels) >= 0.95
        and not is_named(column, _MODEL)
        and (is_named(column, _ANSWER) or not all(map(NUMBER_OR_DATE.fullmatch, cells)))
    ]
    return found[0] if len(found) == 1 else None


def _codes(cell: str) -> frozenset[str | float]:
    if (number := as_number(cell)) is not None:
        return frozenset([number])
    return frozenset(filter(None, (part.strip(" '\"[]{}().").casefold() for part in re.split("[,;|#]", cell))))


def _share_of_labels(cells: Sequence[str], labels: Collection[str]) -> float:
    known = {code for label in labels for code in _codes(label)}
    counts = Counter(cells)
    return sum(count for cell, count in counts.items() if known & _codes(cell)) / max(len(cells), 1) if known else 0


def coder_sets(
    columns: Sequence[str], rows: Sequence[Cells], labels: Collection[str], *, expected: bool
) -> list[list[str]]:
    """Sets of columns that could be coders' answers to one question, since they share their codes.

    Unless coders are `expected`, more is needed: likes and shares have their small numbers in common too.
    """
    excluded = (_ID, _NOTE, _TEXT, FINAL, _MODEL, _NOT_A_CODER)
    columns = [
        column
        for column in columns
        if (is_named(column, _NUMBERED_CODER) and not is_note(column) and not is_named(column, _MODEL))
        or (not any(is_named(column, each) for each in excluded) and not _counts_rows(column, rows))
    ]
    cells = {column: Counter(map(_codes, _filled(column, rows))) for column in columns}
    codes = {column: frozenset().union(*counts) for column, counts in cells.items()}
    sets: list[tuple[list[str], set[str | float]]] = []
    first_with: dict[str | float, int] = {}  # by code, so that a wide table does not compare all pairs of columns
    for column in sorted(filter(cells.get, columns), key=lambda column: -len(codes[column])):
        likely = [
            number
            for number, _ in Counter(first_with[code] for code in codes[column] if code in first_with).most_common(
                _SETS_TRIED
            )
        ]
        tried = (*likely, *range(min(len(sets), _SETS_TRIED)))
        number = next((each for each in tried if _share_codes(cells[column], sets[each][1], codes[column])), len(sets))
        if number == len(sets):
            sets.append(([], set()))
        sets[number][0].append(column)
        sets[number][1].update(codes[column])
        first_with.update({code: number for code in codes[column] if code not in first_with})
    places = {column: at for at, column in enumerate(columns)}
    found = [sorted(members, key=places.__getitem__) for members, _ in sets if len(members) > 1]
    if labelled := [each for each in found if all(_share_of_labels(_filled(c, rows), labels) >= 0.8 for c in each)]:
        found = labelled
    found = [each for each in found if expected or _look_like_coders(each, rows, bool(labelled))]
    return [part for each in found for part in _by_question(each)]


def _share_codes(cells: Counter[frozenset[str | float]], shared: set[str | float], own: frozenset[str | float]) -> bool:
    if 2 * sum(count for codes, count in cells.items() if codes & shared) >= cells.total():
        return True
    # Measurements on one scale seldom match exactly.
    mine, theirs = ([code for code in each if isinstance(code, float)] for each in (own, shared))
    if len(mine) < len(own) or len(theirs) < len(shared) or not mine or not theirs:
        return False
    overlap = min(max(mine), max(theirs)) - max(min(mine), min(theirs))
    return 2 * overlap >= max(*mine, *theirs) - min(*mine, *theirs)


def _counts_rows(column: str, rows: Sequence[Cells]) -> bool:
    """Whether it is the first column, and its numbers rise by one from row to row."""
    numbers = [as_number(row[column]) for row in rows]
    if len(rows) < 2 or numbers[0] is None or column != next(iter(rows[0])):
        return False
    return numbers == [numbers[0] + at for at in range(len(rows))]


def _look_like_coders(columns: Sequence[str], rows: Sequence[Cells], have_labels: bool) -> bool:
    if all(is_named(column, _NUMBERED_CODER) for column in columns):
        return True
    pairs = [
        (row[a].casefold(), row[b].casefold())
        for a, b in combinations(columns[:8], 2)
        for row in rows
        if row[a] and row[b]
    ]
    counts = Counter(cell for pair in pairs for cell in pair)
    if not pairs or len(counts) < 2 or (not have_labels and all(map(NUMBER_OR_DATE.fullmatch, counts))):
        return False
    observed = sum(one == other for one, other in pairs) / len(pairs)
    by_chance = sum(count**2 for count in counts.values()) / counts.total() ** 2
    return (have_labels and not all(map(NUMBER_OR_DATE.fullmatch, counts))) or (
        len(counts) <= _MOST_LABELS and observed > by_chance + 0.1 * (1 - by_chance)
    )


def _by_question(columns: list[str]) -> list[list[str]]:
    """Columns such as ana_tone, bo_tone, ana_topic and bo_topic answer two questions, by one half of their names."""
    halves = [re.split(r"[\W_]+", column, maxsplit=1) for column in columns]
    if any(len(each) < 2 for each in halves):
        return [columns]
    firsts, seconds = (list(dict.fromkeys(each)) for each in zip(*halves, strict=True))
    if min(len(firsts), len(seconds)) < 2 or len(firsts) * len(seconds) != len(columns):
        return [columns]
    sides = [
        side for side, names in enumerate((firsts, seconds)) if not all(is_named(n, _NUMBERED_CODER) for n in names)
    ]
    return [
        [column for column, parts in zip(columns, halves, strict=True) if parts[side] == name]
        for side in sides or (0, 1)
        for name in (firsts, seconds)[side]
    ]


def id_column(columns: Sequence[str], rows: Sequence[Cells], texts: Sequence[str], rater: str | None) -> str | None:
    """One that has a value for each item. With no text to go by, it need not be named like an id."""
    named = [column for column in columns if is_named(column, _ID)]
    for column in named if texts else [*named, *(columns if rater else columns[:1])]:
        ids = [row[column] for row in rows]
        if not all(ids) or any(follows(text, [column], rows) < 1 for text in texts):
            continue
        if not rater and len(set(ids)) == len(ids):
            return column
        judgments = len({(row[column], row[rater]) for row in rows}) if rater else 0
        if judgments >= 0.9 * len(rows) and judgments > len(set(ids)):
            return column
    return None


def group_column(columns: Sequence[str], rows: Sequence[Cells], texts: Sequence[str]) -> str | None:
    """An id that several texts share, and that nearly every text has only one of."""
    named = (column for column in columns if is_named(column, _ID))
    return next((column for column in named if 0.9 <= follows(column, texts, rows) < 1), None)
