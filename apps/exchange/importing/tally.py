from collections import Counter
from dataclasses import dataclass, field

from apps.formats.records import BadRow

_BAD_ROWS_LISTED = 1000


@dataclass
class Tally:
    """What an import added, and what it left and why."""

    added: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    bad_count: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)

    def reject(self, line: int, cause: str) -> None:
        self.bad_count += 1
        if len(self.bad_rows) < _BAD_ROWS_LISTED:
            self.bad_rows.append(BadRow(line, cause))

    def bad_lines(self) -> list[str]:
        unlisted = self.bad_count - len(self.bad_rows)
        listed = [str(row) for row in sorted(self.bad_rows, key=lambda row: row.line)]
        return listed + ([f"and {unlisted:,} more"] if unlisted else [])

    def note_lines(self) -> list[str]:
        return [f"{note}: {count:,}" for note, count in self.notes.items() if count]
