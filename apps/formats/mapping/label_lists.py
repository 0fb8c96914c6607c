"""Several labels in one cell, as programs print them and as people type them."""

import ast
import json
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from apps.formats import values
from apps.formats.values import RowError

SEPARATORS = ",;|#/+&"
_ESCAPES = {"\\n": "\n", "\\t": "\t"}
_EMPTY = ("[]", "{}", "()", "set()", "c()", "character(0)")
_STRING = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
# Python's lists, sets and tuples, R's vectors, and NumPy's arrays, which have no commas.
_STRINGS = re.compile(rf"(?:c?\(|[\[{{])\s*+(?:(?:{_STRING})[\s,]*+)++[)\]}}]")
_LONGEST_LITERAL = 100_000


def structure_in(cell: str) -> Any:
    """The list or object that a cell holds, in JSON or as a program printed it. None if it holds neither."""
    if cell in _EMPTY:
        return []
    if not cell.startswith(("[", "{", "(", "c(")):
        return None
    with suppress(RowError):
        return values.parse_json(cell)
    if len(cell) > _LONGEST_LITERAL:
        return None
    if _STRINGS.fullmatch(cell):
        cell = f"[{', '.join(re.findall(_STRING, cell))}]"
    # Through JSON, which turns tuples into lists and refuses what cannot be stored.
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError, RowError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        found = values.parse_json(json.dumps(ast.literal_eval(cell)))
        return found if isinstance(found, list | dict) else None
    return None


def unwrapped(value: Any) -> Any:
    """MTurk's forms nest an answer under their one question, as in [{"tone": {"label": "bad"}}]."""
    if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
        return unwrapped(value[0])
    if not isinstance(value, dict) or not value:
        return value
    if all(isinstance(each, bool) for each in value.values()):
        return [label for label, is_ticked in value.items() if is_ticked]
    return unwrapped(*value.values()) if len(value) == 1 else value


def split(cell: str, separator: str, is_label: Callable[[str], bool]) -> list[str]:
    """A label that is known keeps a separator within it, as “Arts, culture” does in a list with commas."""
    pieces = re.split(f"({_pattern(separator)})", cell) if separator else [cell]
    labels, start = [], 0
    while start < len(pieces):
        ends = range(min(len(pieces), start + 11), start + 1, -2)
        end = next((end for end in ends if is_label("".join(pieces[start:end]))), start + 1)
        labels.append("".join(pieces[start:end]).strip())
        start = end + 1
    return [label for label in labels if label]


def _pattern(separator: str) -> str:
    separator = _ESCAPES.get(separator, separator)
    is_set = len(set(separator)) == len(separator) and set(separator) <= {*SEPARATORS, "\n"}
    # The sign that ends C# is no separator.
    return "|".join("#(?=[^#])" if each == "#" else re.escape(each) for each in (separator if is_set else [separator]))
