"""Values for a question that, by its `when`, is not asked after the same answer's other values."""

from collections import Counter
from collections.abc import Collection

from apps.core.wording import counted, joined
from apps.exchange.importing.cleaning import answered_parts
from apps.exchange.importing.spool import Spool
from apps.formats.doubts import Choice, Doubt
from apps.formats.records import Answer, Prediction, Record, place
from apps.projects.models import Project
from apps.questions.answers import labels_in

NOT_ASKED = "empty answers read as no answer, since the question did not apply"
DROPPED = "values left out, since their question did not apply"
KEPT = "values kept, although their question did not apply"


class Conditions:
    """`fate` is "drop" or "keep". Without one, the values are counted, for `doubt`.

    A condition on a question with no value holds, since a later file may bring that. But it fails for the questions in
    `expected`, which the file answers elsewhere.
    """

    def __init__(self, project: Project, fate: str | None, expected: Collection[str] = ()) -> None:
        self._questions = {question.key: question for question in project.question_list}
        self._conditional = [question for question in project.question_list if question.when]
        self._fate, self._expected = fate, expected
        self._found, self._line = Counter[str](), 0

    def concern(self, keys: Collection[str]) -> bool:
        return any(question.key in keys for question in self._conditional)

    def ruled_out(self, answer: Answer) -> list[str]:
        """The keys that it has and should not."""
        unasked: list[str] = []
        for question in self._conditional:
            if not all(self._holds(key, names, answer, unasked) for key, names in question.when.items()):
                unasked.append(question.key)
        return [key for key in unasked if key in answer]

    def _holds(self, key: str, names: list[str], answer: Answer, unasked: list[str]) -> bool:
        if key not in answer or key in unasked:
            return key not in unasked and key not in self._expected
        earlier = self._questions[key]
        return not {earlier.current_names.get(name, name) for name in names}.isdisjoint(labels_in(answer, earlier))

    def applied(self, answer: Answer, notes: Counter[str], line: int, *, but: Collection[str] = ()) -> Answer:
        """Without what is ruled out and is not to be kept. The keys in `but` have been settled before."""
        dropped = []
        for key in (key for key in self.ruled_out(answer) if key not in but):
            # A table has a row of zeros there, which says nothing.
            note = NOT_ASKED if answer[key] == [] else KEPT if self._fate == "keep" else DROPPED
            notes[note] += 1
            dropped += [key] * (note != KEPT)
            if note != NOT_ASKED:
                self._found[key] += 1
                self._line = self._line or line
        return {key: value for key, value in answer.items() if key not in dropped} if dropped else answer

    def apply_to(self, record: Record, notes: Counter[str]) -> None:
        emptied = []
        # Each question's tagger predicts by itself, whatever the others say.
        for part in (part for part in answered_parts(record) if part.answer and not isinstance(part, Prediction)):
            part.answer = self.applied(part.answer, notes, record.line)
            emptied += [] if part.answer else [id(part)]
        for each in record.annotations:
            each.blind = each.blind and self.applied(each.blind, Counter(), record.line)
            each.retests = [retest for retest in each.retests if id(retest) not in emptied]
        record.annotations = [each for each in record.annotations if id(each) not in emptied]
        record.final = None if id(record.final) in emptied else record.final

    def fault_in(self, record: Record) -> str:
        """Why the row is bad, where such rows are to be skipped. Empty if it is not."""
        for part in (part for part in answered_parts(record) if not isinstance(part, Prediction)):
            for key in self.ruled_out(part.answer):
                if part.answer[key] != []:
                    return f"It answers a question that did not apply. {self._rule(key)}"
        return ""

    def _rule(self, key: str) -> str:
        when = self._questions[key].when
        rule = joined(f"“{earlier}” is {joined(names, 'or')}" for earlier, names in when.items())
        return f"“{key}” is asked only where {rule}."

    def remarks(self) -> list[str]:
        """On the conditions that the file alone cannot settle."""
        return [
            f"“{question.key}” depends on “{key}”, which the file does not answer. Its values are checked where the "
            f"same person’s stored answer has “{key}”, and are otherwise kept."
            for question in self._conditional
            for key in question.when
            if question.key in self._expected and key not in self._expected
        ]

    def settle(self, spool: Spool, notes: Counter[str]) -> None:
        """For what a file's answers rule out by themselves. Raises Doubt."""
        if not self.concern(self._expected):
            return
        for chunk in spool.chunks():
            for record in chunk:
                self.apply_to(record, notes)
        if doubt := self.doubt:
            raise doubt
        spool.amend_with(lambda record: self.apply_to(record, Counter()))

    @property
    def doubt(self) -> Doubt | None:
        if self._fate or not self._found:
            return None
        counts = joined(f"{number:,} to “{key}”" for key, number in self._found.items())
        return Doubt(
            f"{counted(self._found.total(), 'answer is,answers are')} to a question that did not apply: {counts}. "
            f"{self._rule(next(iter(self._found)))} The first is on the item from {place(self._line)}.",
            [
                Choice("Leave them out, and keep the rest of each answer", {"ruled_out": "drop"}),
                Choice("Keep them all the same", {"ruled_out": "keep"}),
            ],
        )
