"""How much a file may hold. Each limit can be set in the environment, and a refusal names its variable."""

import os
from dataclasses import dataclass

MEGABYTE = 1_000_000


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str
    most: int = 10**9

    @property
    def value(self) -> int:
        given = os.environ.get(self.variable, "").strip()
        if given and not (given.isascii() and given.isdecimal() and len(given) < 16 and 0 < int(given) <= self.most):
            raise ValueError(
                f"{self.variable} must be a whole number of {self.unit} from 1 to {self.most:,}, not “{given[:40]}”."
            )
        return int(given) if given else self.default

    @property
    def bytes(self) -> int:
        return self.value * MEGABYTE

    def __str__(self) -> str:
        return f"the limit of {self.value:,} {self.unit}, which {self.variable} sets"


FILE = Limit("DOUBLEREAD_MAX_FILE_MB", 4000, "MB")
UNPACKED = Limit("DOUBLEREAD_MAX_UNPACKED_MB", 16_000, "MB")
WORKBOOK_MEMORY = Limit("DOUBLEREAD_MAX_WORKBOOK_MEMORY_MB", 2000, "MB")
PARQUET_MEMORY = Limit("DOUBLEREAD_MAX_PARQUET_MEMORY_MB", 2000, "MB")
ZIP_FILES = Limit("DOUBLEREAD_MAX_FILES_IN_ZIP", 2_000_000, "files")
TEXT = Limit("DOUBLEREAD_MAX_TEXT_CHARACTERS", 2_000_000, "characters")
# Much deeper, and Python's own stack would give out while the item is stored.
NESTING = Limit("DOUBLEREAD_MAX_NESTING", 50, "levels", most=200)
LABELS = Limit("DOUBLEREAD_MAX_LABELS", 1000, "labels")


def check_settings() -> dict[str, int]:
    every = (FILE, UNPACKED, WORKBOOK_MEMORY, PARQUET_MEMORY, ZIP_FILES, TEXT, NESTING, LABELS)
    return {limit.variable: limit.value for limit in every}
