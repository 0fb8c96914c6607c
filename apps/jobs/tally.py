from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from apps.core.wording import counted
from apps.formats.records import BadRow
from apps.jobs.running import JobRefused, Outcome

_BAD_ROWS_LISTED = 1000


@dataclass
class Tally:
    """What an import added, and what it left and why."""

    added: Counter[str] = field(default_factory=Counter)
    notes: Counter[str] = field(default_factory=Counter)
    bad_count: int = 0
    bad_rows: list[BadRow] = field(default_factory=list)

    def reject(self, line: int, cause: str, file: str = "") -> None:
        self.bad_count += 1
        if len(self.bad_rows) < _BAD_ROWS_LISTED:
            self.bad_rows.append(BadRow(line, cause).within(file))

    def refuse_bad_rows(self, *, good: int, skip_bad: bool) -> None:
        if self.bad_count and not (skip_bad and good):
            remedy = {"title": f"Import the other {good:,}", "flag": "--skip-bad", "arguments": {"skip_bad": True}}
            raise JobRefused(
                f"Nothing was imported: {counted(self.bad_count, 'row')} cannot be read.",
                details=self._bad_lines(),
                remedy=remedy if good else None,
            )

    def outcome(self, message: str, remarks: Sequence[str] = ()) -> Outcome:
        skipped = f" Skipped {counted(self.bad_count, 'bad row')}." if self.bad_count else ""
        notes = [f"{note}: {count:,}" for note, count in self.notes.items() if count]
        return Outcome(message + skipped, [*remarks, *notes, *self._bad_lines()])

    def _bad_lines(self) -> list[str]:
        unlisted = self.bad_count - len(self.bad_rows)
        listed = [str(row) for row in sorted(self.bad_rows, key=lambda row: row.line)]
        return listed + ([f"and {unlisted:,} more"] if unlisted else [])
