"""What programs and people write in place of a missing answer."""

from collections.abc import Collection

from apps.core.numbers import as_number

_WORDS = {"na", "n/a", "n.a.", "n.a", "#n/a", "#na", "<na>", "nan", "null", "(null)", "#null!", "nil", "\\n", "nat"}
_WORDS |= {
    "missing",
    "(blank)",
    "undefined",
    "n/d",
    "n.d.",
    "k.a.",
    "#div/0!",
    "#value!",
    "#ref!",
    "#name?",
    "#nv",
    "inf",
}
_MARKS = ".?_-–—"
_CODES = {-9, -77, -88, -98, -99, -999, -9999, 77, 88, 98, 99, 888, 998, 999, 9999}  # of survey packages
_LARGEST_RATING = 20


def is_gap(cell: str) -> bool:
    return cell.lower() in _WORDS or (bool(cell) and not cell.strip(_MARKS))


def is_gap_among(cell: str, others: Collection[str]) -> bool:
    """`others` are the file's answers, which can tell a gap from a label that is spelt like one."""
    if is_gap(cell):
        return not (set(cell) == {"-"} and any(set(each) == {"+"} for each in others))
    rest = [each for each in others if each != cell and not is_gap(each)]
    if cell == "None":  # Python's, unless the labels are None, Mild and Strong
        return bool(rest) and not any(each[0].isupper() for each in rest)
    if as_number(cell) not in _CODES:
        return False
    numbers = [number for number in map(as_number, rest) if number is not None and number not in _CODES]
    return bool(rest) and all(abs(number) <= _LARGEST_RATING for number in numbers)
