"""Steps through a large JSON file one value at a time. The `json` module does the parsing.

This is not ijson, which gives no line numbers, stops for good at a NaN, and silently alters half an emoji.
"""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from apps.formats import values
from apps.formats.records import FormatError
from apps.formats.source import MAX_LINE

CHUNK = 1 << 16  # characters
# A value that ends or fails this close to the buffer's end may only have been cut short, so read more first.
_MARGIN = 16
_SPACES = re.compile(r"[\s\ufeff\x1a]*")
_LENIENT_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)


class Cursor:
    def __init__(self, file: TextIO) -> None:
        self._file = file
        self._buffer = ""
        self._at = 0
        self._is_at_end = False
        self._line_start = 0
        self.passed = 0  # characters read so far
        self.line = 1

    def peek(self) -> str:
        """The next character that is not a space, or nothing at the end of the file."""
        while True:
            spaces = _SPACES.match(self._buffer, self._at)
            self._move(spaces.end() if spaces else self._at)
            if self._at < len(self._buffer) or self._is_at_end:
                return self._buffer[self._at : self._at + 1]
            self._fill()

    def take(self, mark: str) -> bool:
        """Step over `mark` if it comes next."""
        if found := self.peek() == mark:
            self._move(self._at + 1)
        return found

    def value(self) -> str:
        """The text of the next value. Its syntax is checked, but not what `values.parse_json` refuses."""
        self.peek()
        while (end := self._end_of_value()) is None:
            if len(self._buffer) - self._at > MAX_LINE:
                raise FormatError(
                    f"line {self.line}: one JSON value is longer than {MAX_LINE:,} characters. "
                    "If it wraps a list of items, save that list alone, as jq .KEY does."
                )
            self._fill()
        text = self._buffer[self._at : end]
        self._move(end)
        return text

    def elements(self) -> Iterator[int]:
        """Yield 1, 2, ... for the array that begins here. The caller must read each element before the next."""
        return self._parts("[", "]")

    def members(self) -> Iterator[str]:
        """Yield each key of the object that begins here. The caller must read its value before the next."""
        for _ in self._parts("{", "}"):
            if self.peek() != '"':
                raise self._syntax_error("Expecting property name enclosed in double quotes")
            key = _LENIENT_DECODER.decode(self.value())
            if not self.take(":"):
                raise self._syntax_error("Expecting ':' delimiter")
            yield key

    def _parts(self, opening: str, closing: str) -> Iterator[int]:
        if not self.take(opening):
            raise self._syntax_error(f"Expecting '{opening}'")
        number = 0
        while not self.take(closing):
            yield (number := number + 1)
            if not self.take(",") and self.peek() != closing:
                raise self._syntax_error(f"Expecting ',' or '{closing}'")

    def _end_of_value(self) -> int | None:
        """None if more of the file is needed to tell."""
        sure_before = len(self._buffer) - _MARGIN
        try:
            end = _LENIENT_DECODER.raw_decode(self._buffer, self._at)[1]
        except json.JSONDecodeError as error:
            if self._is_at_end or (error.pos < sure_before and not error.msg.startswith("Unterminated")):
                self._move(error.pos)
                raise self._syntax_error(values.json_fault(error)) from None
            return None
        except RecursionError:
            raise FormatError(f"line {self.line}: {values.TOO_DEEP}.") from None
        return end if self._is_at_end or end < sure_before else None

    def _fill(self) -> None:
        rest = self._buffer[self._at :]
        # Doubling keeps the repeated attempts at one long value linear.
        more = self._file.read(max(CHUNK, min(len(rest), MAX_LINE - len(rest))))
        self._buffer, self._at, self._is_at_end = rest + more, 0, not more

    def _move(self, to: int) -> None:
        if breaks := self._buffer.count("\n", self._at, to):
            self.line += breaks
            self._line_start = self.passed + self._buffer.rindex("\n", self._at, to) + 1 - self._at
        self.passed += to - self._at
        self._at = to

    def _syntax_error(self, cause: str) -> FormatError:
        column = self.passed - self._line_start + 1
        return FormatError(f"line {self.line}: not valid JSON: {cause} at character {column}.")
