"""What readers yield and writers take: one item, shaped as a line of the native file."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from apps.formats.mapping.choices import Mapping

if TYPE_CHECKING:
    from apps.formats.shapes import Shape

# Stored, it has a value under each question's key. In a file's record it is shaped as in the native file: one value
# under its kind's name, such as {"label": "yes"}, or {"answers": {KEY: value}}.
Answer = dict[str, Any]
ANSWER_KEYS = ("label", "labels", "spans")
ANSWERS = "answers"
UNNAMED_TAGGER = "imported"


def tally(notes: Counter[str], what: str, number: int) -> None:
    """Add to the report's notes, which never list a count of 0."""
    if number:
        notes[what] += number


class FormatError(Exception):
    """The file as a whole cannot be read. The message names the cause, the place and any option that settles it."""


class EmptyFile(FormatError):
    """Refused when it comes alone, and passed over in an archive."""


class RowNumber(int):
    """Stands for a line's number in a file that has rows but no lines, as Parquet has."""


def place(line: int) -> str:
    return f"{'row' if isinstance(line, RowNumber) else 'line'} {line}"


@dataclass(slots=True)
class BadRow:
    """One row that cannot be read, in a file whose other rows may be fine."""

    line: int
    cause: str
    annotators: tuple[str, ...] = field(default=(), compare=False)  # whose answers would be lost with it
    file: str = field(default="", compare=False)  # the member of an archive that the line is in

    def __str__(self) -> str:
        return f"{place(self.line)}: {self.cause}"

    def within(self, file: str) -> "BadRow":
        return BadRow(self.line, f"in {file}: {self.cause}", self.annotators, file) if file else self


@dataclass(slots=True)
class Retest:
    """The same person's further reading of the item. It counts only towards their agreement with themselves."""

    answer: Answer
    at: str | None = None
    prelabel: dict[str, Any] | None = None
    guidelines: int | None = None
    seconds: float | None = None


@dataclass(slots=True)
class Annotation:
    annotator: str
    answer: Answer
    at: str | None = None  # ISO 8601, as is every time here
    prelabel: dict[str, Any] | None = None  # the prediction that was on screen, shaped as a line's "prediction"
    late: bool = False  # came after the item had closed: kept, never counted
    purpose: str = "reading"  # or calibration, third, gold
    guidelines: int | None = None  # the number of the revision in force
    seconds: float | None = None
    blind: Answer | None = None  # the answer before it was sent back and changed
    sent_back: list["Comment"] = field(default_factory=list)
    retests: list[Retest] = field(default_factory=list)
    shown_order: list[str] | None = None  # of the item's candidates, by speaker or part id


@dataclass(slots=True)
class Final:
    answer: Answer
    source: str = "imported"  # or unanimous, single, adjudicated
    set_apart: bool = False  # written for the reader's benefit; on import the project's labels decide
    gold: bool = False


@dataclass(slots=True)
class Prediction:
    tagger: str
    answer: Answer
    score: float | None = None
    version: int | None = None
    probabilities: dict[str, Any] | None = None  # by label; for several questions, under each one's key
    rationale: str | None = None


@dataclass(slots=True)
class Adjudication:
    by: str
    outcome: str  # settled, discarded, reopened or returned
    reason: str = ""  # misreading, ambiguous, guidelines or empty
    note: str = ""
    at: str | None = None


@dataclass(slots=True)
class Comment:
    by: str
    text: str
    at: str | None = None
    flag: str | None = None  # "open" or "resolved" where the comment came with a flag


@dataclass(slots=True)
class Record:
    text: str
    id: str | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    mention: tuple[int, int] | None = None
    annotations: list[Annotation] = field(default_factory=list)
    final: Final | None = None
    prediction: Prediction | None = None  # the pre-label, unless it `is_unshown`
    adjudication: Adjudication | None = None
    comments: list[Comment] = field(default_factory=list)
    round: int | None = None  # of calibration
    other_predictions: list[Prediction] = field(default_factory=list)  # only beside a `prediction`
    parts: list[dict[str, Any]] | None = None  # as `Item.parts`
    rater: str = field(default="", compare=False)  # whose judgment the row is, even if its answer is missing
    traits: dict[str, dict[str, Any]] = field(default_factory=dict, compare=False)  # by the rater's name
    # By question, its "votes", "shares" and "posteriors". They follow from the readings, so no import keeps them.
    soft_labels: dict[str, dict[str, Any]] | None = field(default=None, compare=False)
    line: int = field(default=0, compare=False)
    file: str = field(default="", compare=False)  # the member of an archive that the line is in
    fallback_id: str | None = field(default=None, compare=False)  # used if another file's text has its id
    is_unshown: bool = field(default=False, compare=False)  # none of its predictions is a pre-label

    @property
    def predictions(self) -> list[Prediction]:
        """All of them, the pre-label first."""
        return [self.prediction, *self.other_predictions] if self.prediction else []

    @property
    def annotators(self) -> tuple[str, ...]:
        return tuple([each.annotator for each in self.annotations])

    @property
    def is_bare(self) -> bool:
        """Nobody has worked on it."""
        return not (self.annotations or self.final or self.prediction or self.adjudication or self.comments)


@dataclass(frozen=True)
class ReadQuestion:
    """What a reader must know of a question."""

    key: str
    kind: str
    shape: "Shape"
    labels: tuple[str, ...] = ()  # former names too
    prompt: str = ""


@dataclass(frozen=True)
class ReadOptions(Mapping):
    answer_key: str = "label"  # the kind of the one question that the file answers, or else "answers"
    questions: dict[str, ReadQuestion] = field(default_factory=dict)  # all of the project's, by key
    question: str | None = None  # the key of that one question
    labels: tuple[str, ...] = ()  # that the project has already, former names too
    has_mentions: bool = False  # the project's items are mentions
    may_guess: bool = False  # a person sees the mapping with its result, so a likely one will do in place of a question
    needs_coders: bool = False  # the file is known to hold several people's answers
    ignore_answers: bool = False  # so nothing is asked about them
    file_name: str = ""
    remembered: dict[str, Any] | None = None  # `Mapping.said` of an earlier file, with its columns under "names"
    encoding: str | None = None
    sheet: str | None = None  # of a workbook
    date_order: str | None = None  # dmy or mdy, for dates such as 01/02/2024
    tag_names: tuple[str, ...] = ()  # what a Hugging Face file's numbers stand for
    empty_is_answer: bool = False  # for doccano, which writes "no spans" and "not yet answered" alike
    most_rows: int | None = None  # for a first look: a format that gathers all rows before its first item stops there
    shape: "Shape | None" = None  # of the answers under `answer_key`; the built-in keys need none

    def about(self, question: ReadQuestion) -> "ReadOptions":
        """For reading the answers to one question."""
        return replace(
            self, answer_key=question.kind, question=question.key, shape=question.shape, labels=question.labels
        )


@dataclass(frozen=True)
class WrittenQuestion:
    """What a writer must know of a question."""

    key: str
    kind: str
    shape: "Shape"
    labels: tuple[str, ...] = ()
    prompt: str = ""
    when: dict[str, list[str]] = field(default_factory=dict)
    is_required: bool = True
    soft_labels: tuple[str, ...] = ()  # which of "shares" and "posteriors" are written for it


@dataclass(frozen=True)
class Layout:
    """What a writer must know before its first record, since a table's header comes first."""

    answer_key: str = "label"
    has_mentions: bool = False
    annotators: tuple[str, ...] = ()
    meta_keys: tuple[str, ...] = ()
    all_meta: Iterable[dict[str, Any]] = ()  # of every item, read only by a writer whose columns have types
    labels: tuple[str, ...] = ()
    scheme: str = "iob2"  # of a token file's tags
    tokens_only: bool = False  # a token file without the comment lines that hold ids and texts
    shape: "Shape | None" = None  # as in `ReadOptions`
    questions: tuple[WrittenQuestion, ...] = ()  # needed where `answer_key` is "answers", and for soft labels
    has_parts: bool = False
    has_retests: bool = False
    has_prediction_details: bool = False  # probabilities or rationales
    traits: tuple[str, ...] = ()  # the names in `Record.traits` that are written
