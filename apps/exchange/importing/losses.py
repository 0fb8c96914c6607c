"""Whose work would go with the bad rows. Where a coder or a file would, nobody is offered to skip them."""

from collections import Counter

from apps.core.wording import joined
from apps.formats.records import BadRow, Record
from apps.jobs.tally import Tally

_MOST_NAMED = 5
_MOST_HABITS = 10_000


class Losses:
    def __init__(self) -> None:
        self.answers, self._rows = Counter[str](), Counter[str]()  # by annotator, and by file
        self._unknown = Counter[tuple[str, str]]()  # by annotator and spelling

    def count(self, row: Record | BadRow) -> None:
        """Call for every row, good or bad, that has a file or someone's answer."""
        self._rows[row.file] += 1
        for name in row.annotators:
            self.answers[name] += 1

    def count_unknown(self, annotator: str, spelling: str) -> None:
        if (annotator, spelling) in self._unknown or len(self._unknown) < _MOST_HABITS:
            self._unknown[annotator, spelling] += 1

    def of_skipping(self, tally: Tally) -> str:
        """A sentence, or "" if the bad rows are strays."""
        coders = [
            f"{lost:,} of the {self.answers[name]:,} answers by {name}"
            if lost < self.answers[name]
            else f"all the work of {name}"
            for name, lost in tally.lost_answers.most_common()
            if 2 * lost > self.answers[name]
        ]
        files = [f"all of {file}" for file, lost in tally.lost_rows.items() if file and lost >= self._rows[file]]
        habits = [
            f"the {times:,} rows where {name} wrote “{spelling}”"
            for (name, spelling), times in self._unknown.most_common()
            if times > 1 and (times >= 5 or 10 * times >= self.answers[name])
        ]
        if not (losses := habits + (coders or files)):
            return ""
        named = losses[:_MOST_NAMED] + (["more"] if losses[_MOST_NAMED:] else [])
        advice = "Add the label under Settings › Labels, or correct the file." if habits else "Correct the file."
        return f"Going on without them would lose {joined(named)}. {advice}"
