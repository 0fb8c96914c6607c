"""What a release's items hold for one question."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from apps.agreement.coverage import Standing, standing_of
from apps.formats.records import Answer, Record
from apps.questions.answers import labels_in
from apps.questions.models import Question

_IDS_NAMED = 20


@dataclass
class Tally:
    question: Question
    finals: int = 0  # that answer it
    disputed: int = 0  # items with votes on it and no final, whichever question their readers differ on
    readings: int = 0
    ruled_out: int = 0  # of the readings, those whose earlier answers say that it does not apply
    readers: set[str] = field(default_factory=set)
    never_asked: int = 0
    first_never_asked: list[str] = field(default_factory=list)  # ids
    # By label, the items that have it: by their final and, of those in dispute, by majority and by share of the votes.
    by_final: Counter[str] = field(default_factory=Counter)
    by_majority: Counter[str] = field(default_factory=Counter)
    by_votes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    no_majority: int = 0

    @property
    def items(self) -> int:
        return self.finals + self.disputed

    def add(self, record: Record, times: Sequence[datetime | None]) -> list[str]:
        """`times` are those of its readings. Returns the final's labels, or else those that most readers gave."""
        key = self.question.key
        given = [each for each in record.annotations if key in each.answer]
        self.readings += len(given)
        self.ruled_out += sum(standing_of(each.answer, self.question) == Standing.RULED_OUT for each in given)
        self.readers.update(each.annotator for each in given)
        if record.final and key in record.final.answer:
            self.finals += 1
            self.by_final.update(labels := labels_in(record.final.answer, self.question))
            return labels
        if given and not record.final:
            return self._count_votes([labels_in(each.answer, self.question) for each in given])
        answers = [each.answer for each in record.annotations] or ([record.final.answer] if record.final else [])
        if not given and all(map(self._was_not_asked, answers, times or [None])):
            self.never_asked += 1
            if self.never_asked <= _IDS_NAMED:
                self.first_never_asked.append(str(record.id))
        return []

    def _was_not_asked(self, answer: Answer, at: datetime | None) -> bool:
        """As in the agreement report, a reading without a time is taken to be from before the question."""
        added = self.question.added_at
        return bool(added and (at is None or at < added)) or standing_of(answer, self.question) == Standing.NOT_ASKED

    def _count_votes(self, votes: Sequence[Sequence[str]]) -> list[str]:
        given = Counter(label for labels in votes for label in labels)
        majority = [label for label, times in given.items() if 2 * times > len(votes)]
        self.disputed += 1
        self.by_majority.update(majority)
        self.no_majority += not majority
        for label, times in given.items():
            self.by_votes[label] += times / len(votes)
        return majority
