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
    lost_answers: Counter[str] = field(default_factory=Counter)  # in the bad rows, by annotator
    lost_rows: Counter[str] = field(default_factory=Counter)  # by the member of an archive
    why_not_skip: str = ""  # a sentence on what would go with the bad rows, where that is more than strays
    remarks: list[str] = field(default_factory=list)  # sentences on how the file was read

    @property
    def may_skip(self) -> bool:
        """Whether a person may be offered to skip the bad rows. One who asks for it unprompted always can."""
        return not self.why_not_skip

    def reject(self, line: int, cause: str, file: str = "", annotators: tuple[str, ...] = ()) -> None:
        self.add_bad(BadRow(line, cause, annotators).within(file))

    def add_bad(self, row: BadRow) -> None:
        self.bad_count += 1
        self.lost_answers.update(row.annotators)
        self.lost_rows[row.file] += 1
        if len(self.bad_rows) < _BAD_ROWS_LISTED:
            self.bad_rows.append(row)

    def refuse_bad_rows(self, *, good: int, skip_bad: bool) -> None:
        if self.bad_count and not (skip_bad and good):
            remedy = {"title": f"Import the other {good:,}", "flag": "--skip-bad", "arguments": {"skip_bad": True}}
            refusal = f"Nothing was imported: {counted(self.bad_count, 'row')} cannot be read."
            raise JobRefused(
                f"{refusal} {self.why_not_skip}" if good and self.why_not_skip else refusal,
                details=self._bad_lines(),
                remedy=remedy if good and self.may_skip else None,
            )

    def outcome(self, message: str, remarks: Sequence[str] = ()) -> Outcome:
        skipped = f" Skipped {counted(self.bad_count, 'bad row')}." if self.bad_count else ""
        notes = [f"{note}: {count:,}" for note, count in self.notes.items() if count]
        return Outcome(message + skipped, [*remarks, *self.remarks, *notes, *self._bad_lines()])

    def _bad_lines(self) -> list[str]:
        unlisted = self.bad_count - len(self.bad_rows)
        listed = [str(row) for row in sorted(self.bad_rows, key=lambda row: row.line)]
        return listed + ([f"and {unlisted:,} more"] if unlisted else [])
