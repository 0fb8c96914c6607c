"""A column of numbers as people write them, with points or with commas."""

import re
from collections.abc import Sequence

_NUMBER = re.compile(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?([0-9]+|[1-9][0-9]{0,2}(\.[0-9]{3})+),[0-9]+")
_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?")
_POINTED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?")
_SPACED_THOUSANDS = re.compile(r"[-+]?[1-9][0-9]{0,2}([ \xa0\u202f][0-9]{3})+([.,][0-9]+)?")
_LARGEST = 1e100  # beyond it, sums of squares overflow


def column_numbers(texts: Sequence[str]) -> list[float | None]:
    """1,250 could be either of two numbers, so it is read only as the column's other numbers show."""
    texts = ["".join(text.split()) if _SPACED_THOUSANDS.fullmatch(text) else text for text in texts]
    commas = [text for text in texts if "," in text]
    if any(_DECIMAL_COMMA.fullmatch(text) and not _THOUSANDS.fullmatch(text) for text in commas):
        texts = [
            (text.replace(".", "") if _POINTED_THOUSANDS.fullmatch(text) else text).replace(",", ".") for text in texts
        ]
    elif commas and any(map(_shows_thousands, texts)):
        texts = [text.replace(",", "") if _THOUSANDS.fullmatch(text) else text for text in texts]
    numbers = (float(text) if _NUMBER.fullmatch(text) else None for text in texts)
    return [number if number is not None and abs(number) <= _LARGEST else None for number in numbers]


def _shows_thousands(text: str) -> bool:
    """Such as 1,250.5 and 1,250,000, and also 950: a column that always has three decimals would say 950,000."""
    return bool(_NUMBER.fullmatch(text) or (_THOUSANDS.fullmatch(text) and not _DECIMAL_COMMA.fullmatch(text)))
