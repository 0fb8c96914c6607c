"""What programs and people write in place of a missing answer."""

import re
from collections.abc import Collection

from apps.core.numbers import as_number

_WORDS = {
    *("na", "n/a", "n.a.", "n.a", "<na>", "nan", "nat", "inf", "null", "(null)", "nil", "\\n", "undefined"),
    *("missing", "(missing)", "<missing>", "(blank)", "<blank>", "(empty)", "no answer", "no data", "not coded"),
    *("n/d", "n.d.", "k.a.", "k. a.", "keine angabe", "fehlend", "n.v.t.", "nvt", "s/o", "ns/nc", "н/д"),
}
# A spreadsheet's errors in any language, such as #N/A, #N/D, #DIV/0! and #¡REF!.
_ERROR = re.compile(r"#(na|nv|nd|[¡¿]?\w+/\w+[!?]?|[¡¿]?\w+[!?])")
_MARKS = ".?_-–—"
_AMONG_NUMBERS = {"none", "skip", "skipped", "blank", "empty", "x", "nc", "nd", "nr", "not applicable", "no response"}
_CODES = {-9, -77, -88, -98, -99, -999, -9999, 77, 88, 98, 99, 888, 998, 999, 9999}  # of survey packages
_LARGEST_RATING = 20


def is_gap(cell: str) -> bool:
    word = cell.lower()
    return word in _WORDS or (bool(cell) and not cell.strip(_MARKS)) or bool(word[:1] == "#" and _ERROR.fullmatch(word))


def is_gap_among(cell: str, others: Collection[str]) -> bool:
    """`others` are the file's answers, which can tell a gap from a label that is spelt like one."""
    if is_gap(cell):
        return not (set(cell) == {"-"} and any(set(each) == {"+"} for each in others))
    number = as_number(cell)
    if number not in (-1, 9, *_CODES) and cell.lower() not in _AMONG_NUMBERS:
        return False
    rest = [each for each in others if each != cell and not is_gap(each)]
    if cell == "None":  # Python's, unless the labels are None, Mild and Strong
        return bool(rest) and not any(each[0].isupper() for each in rest)
    ratings = {each for each in map(as_number, rest) if each is not None and each not in _CODES}
    if number in _CODES:
        return bool(rest) and all(abs(each) <= _LARGEST_RATING for each in ratings)
    if len(ratings) < 2 or any(as_number(each) is None for each in rest):
        return False
    if number == -1:  # but a scale may run from -1 to 1, or from -2 to 2
        return min(ratings) >= 0 and 1 < max(ratings) <= 7
    return number is None or max(ratings) <= 5
