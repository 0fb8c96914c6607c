"""The taggers whose predictions a question has, made here or elsewhere, and what each of them answered."""

from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q

from apps.core.errors import Refused
from apps.core.wording import joined
from apps.formats.records import Answer
from apps.questions.models import Question
from apps.taggers.models import Abstention, FormerPrediction, Prediction, Version


@dataclass(frozen=True)
class Source:
    """One version made here, or the predictions that came from outside under one name."""

    question: Question
    tagger: str
    version: Version | None = None

    @property
    def name(self) -> str:
        """As pages show it and `find` takes it."""
        return str(self.version or self.tagger)

    @property
    def rows(self) -> Q:
        """Selects its predictions."""
        if self.version:
            return Q(version=self.version)
        return Q(question=self.question, tagger=self.tagger, position=1)


@dataclass(frozen=True)
class SourceAnswers:
    """By item id. An item that is in neither was never put to the tagger."""

    answers: dict[int, Answer]  # with the labels' names as stored
    abstained: set[int]


def of_question(question: Question) -> list[Source]:
    """The versions that have answered, the active one first and then the newest, and after them the imported names."""
    has_answered = Q()
    for model in (Prediction, FormerPrediction, Abstention):
        has_answered |= Exists(model.objects.filter(version=OuterRef("pk")))
    versions = Version.objects.filter(has_answered, question=question).order_by("-is_active", "-number")
    names = Prediction.objects.filter(question=question, position=1).values_list("tagger", flat=True).distinct()
    return [*(Source(question, each.tagger, each) for each in versions), *(Source(question, n) for n in sorted(names))]


def find(question: Question, name: str) -> Source:
    """A bare name, such as "llm", means that tagger's active or else newest version, before any import of that name."""
    known = of_question(question)
    for source in known:
        if name in (source.name, source.tagger):
            return source
    if not known:
        raise Refused("No tagger has answered this question yet. Pre-label the items, or import predictions.")
    raise Refused(f"“{name[:80]}” has no predictions here. These have: {joined(source.name for source in known)}.")


def answers_of(source: Source) -> SourceAnswers:
    answers: dict[int, Answer] = {}
    abstained: set[int] = set()
    if source.version:
        answers.update(FormerPrediction.objects.filter(source.rows).values_list("item", "answer").iterator())
        abstained.update(Abstention.objects.filter(version=source.version).values_list("item", flat=True))
    answers.update(Prediction.objects.filter(source.rows).values_list("item", "answer").iterator())
    return SourceAnswers(answers, abstained - answers.keys())
