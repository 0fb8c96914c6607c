"""Numbers and lists in words, for pages, messages and cards alike."""

from collections.abc import Iterable
from numbers import Real


def percent(share: float | None, digits: int = 1) -> str:
    return "n/a" if share is None else f"{share:z.{digits}%}"


def fixed(number: object, digits: int) -> str:
    """Rounded as the terminal and the cards round it. `floatformat` settles ties the other way."""
    return f"{number:z,.{digits}f}" if isinstance(number, Real) else ""


def signed(number: float, digits: int) -> str:
    """With a plus or a minus, unless it rounds to zero."""
    return f"{number:+.{digits}f}" if round(number, digits) else f"{0:.{digits}f}"


def counted(number: int, noun: str) -> str:
    """`3|counted:"item"` gives "3 items"; an irregular plural follows a comma."""
    singular, _, plural = noun.partition(",")
    return f"{number:,} {singular if number == 1 else plural or singular + 's'}"


def duration(seconds: int) -> str:
    if seconds < 55:
        return "under a minute"
    minutes = round(seconds / 60)
    return f"about {counted(minutes, 'minute')}" if minutes < 100 else f"about {counted(round(minutes / 60), 'hour')}"


def joined(words: Iterable[str], last: str = "and") -> str:
    """As in "a, b and c"."""
    *others, final = list(words) or [""]
    return f"{', '.join(others)} {last} {final}" if others else final


def p_value(p: float) -> str:
    # Rounding must not carry a p-value across 0.05, which decides the wording.
    return "< 0.001" if p < 0.001 else "< 0.05" if 0.0495 <= p < 0.05 else f"{p:.3f}"
