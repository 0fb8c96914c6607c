"""How much a file may hold. Each limit can be set in the environment, and a refusal names its variable."""

import os
from dataclasses import dataclass

from apps.formats.records import FormatError

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        given = os.environ.get(self.variable, "").strip()
        if given and not (given.isascii() and given.isdecimal() and len(given) < 16 and int(given) > 0):
            raise FormatError(f"{self.variable} must be a whole number of {self.unit} above 0, not “{given[:40]}”.")
        return int(given) if given else self.default

    def __str__(self) -> str:
        return f"the limit of {self.value:,} {self.unit}, which {self.variable} sets"


FILE = Limit("DOUBLEREAD_MAX_FILE_MB", 4000, "MB")
UNPACKED = Limit("DOUBLEREAD_MAX_UNPACKED_MB", 16_000, "MB")
TEXT = Limit("DOUBLEREAD_MAX_TEXT_CHARACTERS", 2_000_000, "characters")
NESTING = Limit("DOUBLEREAD_MAX_NESTING", 50, "levels")
LABELS = Limit("DOUBLEREAD_MAX_LABELS", 1000, "labels")
