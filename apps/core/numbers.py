"""Numbers as people write them, with a decimal point or a decimal comma."""

import math
import re
from collections.abc import Sequence

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}(\.\d{3})+),\d+")
_COMMA_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")
_POINT_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
_SPACE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([ \xa0\u202f]\d{3})+([.,]\d+)?")
_LARGEST = 1e100  # beyond it, sums of squares overflow


def as_number(text: str) -> float | None:
    """None for text that is not a number, and for "1,250", which could be 1250 or 1.25."""
    text = with_decimal_point(text)
    return number if _NUMBER.fullmatch(text) and math.isfinite(number := float(text)) else None


def with_decimal_point(text: str) -> str:
    """Turn "3,5" into "3.5". A comma that could separate thousands is left alone."""
    text = _plain(text)
    return text.replace(",", ".") if "." not in text and _has_decimal_comma(text) else text


def column_numbers(texts: Sequence[str]) -> list[float | None]:
    """Like `as_number`, but the column's other values may settle what the comma in "1,250" means."""
    texts = ["".join(text.split()) if _SPACE_THOUSANDS.fullmatch(text) else text for text in map(_plain, texts)]
    if any(map(_has_decimal_comma, texts)):
        texts = [
            (text.replace(".", "") if _POINT_THOUSANDS.fullmatch(text) else text).replace(",", ".") for text in texts
        ]
    elif any("," in text for text in texts) and any(map(_rules_out_decimal_commas, texts)):
        texts = [text.replace(",", "") if _COMMA_THOUSANDS.fullmatch(text) else text for text in texts]
    return [None if number is None or abs(number) > _LARGEST else number for number in map(as_number, texts)]


def _plain(text: str) -> str:
    return text.strip().replace("\N{MINUS SIGN}", "-")


def _has_decimal_comma(text: str) -> bool:
    return "," in text and bool(_DECIMAL_COMMA.fullmatch(text)) and not _COMMA_THOUSANDS.fullmatch(text)


def _rules_out_decimal_commas(text: str) -> bool:
    """True of 1,250.5 and 1,250,000, and also of 950: a column that always has three decimals would say 950,000."""
    return bool(_NUMBER.fullmatch(text) or (_COMMA_THOUSANDS.fullmatch(text) and not _DECIMAL_COMMA.fullmatch(text)))
