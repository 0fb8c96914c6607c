"""A file as numbered lines of text, whatever its encoding and line ends."""

import codecs
import json
import re
import weakref
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, TextIO

from apps.core import limits
from apps.formats import archives
from apps.formats.encoding import ADVICE, Encoding, find_encoding
from apps.formats.parquet import FAULT, conversion
from apps.formats.records import EmptyFile, FormatError, RowNumber

MAX_LINE = max(10_000_000, 5 * limits.TEXT.value)  # characters: a text, with its escapes and answers
HEAD_LINES = 200
LINE_ENDS = ("\n", "\r")

# Valid bytes never decode to a lone surrogate, so one can mark invalid bytes and let reading go on.
_MARK_DAMAGE = "doubleread.mark-damage"
codecs.register_error(_MARK_DAMAGE, lambda error: ("\udcff", error.end))
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


class Line(NamedTuple):
    number: int
    text: str  # with its line end
    fault: str | None = None  # why the line cannot be stored


class Source:
    """A file to import. It is decoded only on demand, so that a binary format can look at `path` first.

    A gzip, or a zip of one file, is read as the file inside it. The lines of a Parquet file are its rows, as JSON.
    """

    def __init__(self, path: Path, encoding: str | None = None, *, discreet: bool = False) -> None:
        """With `discreet`, a question about the encoding quotes nothing from the file."""
        self.given = path
        self._named_encoding, self._discreet = encoding, discreet
        self.shared_columns: dict[str, str | None] = {}  # that each row of a Parquet file gains, such as its split
        with self._translate_errors():
            path.stat()
            if not path.is_file():
                raise FormatError(f"{path.name} is a folder or a pipe, not a file.")
            with path.open("rb") as file:
                start = file.read(4)
        self._is_gzip = start.startswith(archives.GZIP)
        self.archive = self._open_zip() if start in archives.ZIP else None

    def _open_zip(self) -> archives.Archive | None:
        archive = archives.Archive(self.given)
        if archive.is_office_document:
            archive.close()
            return None
        weakref.finalize(self, archive.close)
        archive.check()
        return archive

    @cached_property
    def path(self) -> Path:
        """Unpacked, if need be, into a temporary file that lasts as long as this object."""
        if not self._is_gzip and not self.archive:
            return self.given
        if self.archive and len(members := self.archive.members) > 1:
            raise FormatError(
                f"The zip file holds {len(members):,} files, such as {members[0].name} and {members[1].name}. "
                "This import takes one file at a time."
            )
        unpacked = archives.scratch_file()
        weakref.finalize(self, unpacked.unlink, missing_ok=True)
        if self.archive:
            self.archive.unpack(self.archive.members[0], unpacked)
        else:
            archives.gunzip(self.given, unpacked)
        return unpacked

    @cached_property
    def is_parquet(self) -> bool:
        with self._translate_errors():
            return conversion.is_parquet(self.path)

    @cached_property
    def parquet(self) -> conversion.Converted:
        return conversion.converted(self.path)

    @cached_property
    def encoding(self) -> Encoding:
        if self.is_parquet:
            return Encoding("utf-8")
        with self._translate_errors():
            return find_encoding(self.path, self._named_encoding, discreet=self._discreet)

    @property
    def is_blank(self) -> bool:
        with self._translate_errors(), self.path.open("rb") as file:
            return not file.read(1000).strip(b" \t\r\n\0\xef\xbb\xbf\xff\xfe") and not file.read(1)

    @cached_property
    def head(self) -> list[Line]:
        """The first lines, from which the format is detected. Leading blank lines are skipped."""
        head: list[Line] = []
        size = 0
        for line in self.lines(Counter()):
            if head or line.fault or line.text.strip():
                head.append(line)
                size += len(line.text)
            if len(head) == HEAD_LINES or (size > MAX_LINE // 10 and len(head) > 2):
                break
        if not head:
            raise EmptyFile("The file is empty.")
        return head

    @contextmanager
    def opened(self, newline: str | None = None) -> Iterator[TextIO]:
        """The file as text, in which invalid bytes appear as a lone surrogate."""
        name, path = self.encoding.name, self.parquet.path if self.is_parquet else self.path
        with self._translate_errors(), path.open(encoding=name, errors=_MARK_DAMAGE, newline=newline) as file:
            yield file

    def lines(self, notes: Counter[str]) -> Iterator[Line]:
        return self._parquet_rows(notes) if self.is_parquet else self._lines(notes)

    def _parquet_rows(self, notes: Counter[str]) -> Iterator[Line]:
        notes.update(self.parquet.notes)
        shared = {name: value for name, value in self.shared_columns.items() if name not in self.parquet.columns}
        ending = f", {json.dumps(shared)[1:]}\n"
        for number, text, fault in self._lines(notes):
            if not fault and text.startswith(FAULT):
                [fault] = json.loads(text).values()
            yield Line(RowNumber(number), text.removesuffix("}\n") + ending if shared else text, fault)

    def _lines(self, notes: Counter[str]) -> Iterator[Line]:
        encoding = self.encoding
        with self.opened(newline="") as file:
            number = 0
            while text := file.readline(MAX_LINE):
                number += 1
                if len(text) == MAX_LINE and not text.endswith(LINE_ENDS):
                    while (rest := file.readline(MAX_LINE)) and not rest.endswith(LINE_ENDS):
                        pass
                    yield Line(number, text[:1000] + "\n", f"the line is longer than {MAX_LINE:,} characters")
                    continue
                if number == 1:
                    text = text.lstrip("\ufeff")
                if text == "\x1a":  # the end-of-file mark of DOS tools
                    continue
                if encoding.is_guess and not text.isascii():
                    notes[encoding.note("lines")] += 1
                yield Line(number, text, self._fault(text))

    def _fault(self, text: str) -> str | None:
        if (text.isascii() and "\x00" not in text) or not (found := UNSTORABLE.search(text)):
            return None
        if found[0] == "\x00":
            return f"character {found.start() + 1} is a NUL, which cannot be stored"
        return f"character {found.start() + 1} is not valid {self.encoding.name.upper()}; mend it, {ADVICE}"

    @contextmanager
    def _translate_errors(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise FormatError(f"{self.given.name} cannot be read: {error.strerror}.") from error
        except UnicodeError as error:
            raise FormatError(f"The file cannot be decoded; {ADVICE}.") from error
