"""The taggers whose predictions a question has, made here or elsewhere, and what each of them answered."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

from django.db.models import Count, Exists, OuterRef, Q, TextField
from django.db.models.functions import Cast

from apps.core.db import summaries
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.formats.records import Answer
from apps.questions.models import Question
from apps.taggers import catalogue, showing
from apps.taggers.models import Abstention, FormerPrediction, Prediction, Version


@dataclass(frozen=True)
class Source:
    """One version made here, or the predictions that came from outside under one name."""

    question: Question
    tagger: str
    version: Version | None = None
    number: int | None = None  # only where items have several imported versions of the tagger side by side
    is_namesake: bool = False  # it was imported under a name that a version made here has too

    @property
    def plain_name(self) -> str:
        return str(self.version or (self.tagger if self.number is None else f"{self.tagger} v{self.number}"))

    @property
    def name(self) -> str:
        """As pages show it and `find` takes it."""
        return f"{self.plain_name} (imported)" if self.is_namesake else self.plain_name

    @property
    def line(self) -> int:
        return self.version.line if self.version else 0

    @property
    def rows(self) -> Q:
        """Selects its predictions."""
        if self.version:
            return Q(version=self.version)
        which = Q(position=1) if self.number is None else Q(position__gt=0, number=self.number)
        return Q(which, question=self.question, tagger=self.tagger)


@dataclass(frozen=True)
class SourceAnswers:
    """By item id. An item that is in neither was never put to the tagger."""

    answers: dict[int, Answer]  # with the labels' names as stored
    abstained: set[int]


class Group(NamedTuple):
    """How many of a question's predictions are alike in these columns."""

    tagger: str
    position: int
    number: int | None
    line: int
    is_prelabel: bool
    size: int


def groups_of(question: Question) -> list[Group]:
    if summaries.are_kept():
        return [Group(*row) for row in summaries.prediction_counts(question.pk)]
    stored = Prediction.objects.filter(item__project=question.project_id, question=question)
    return [Group(*row) for row in stored.values_list(*Group._fields[:-1]).annotate(size=Count("*"))]


def of_question(question: Question) -> list[Source]:
    """The versions that have answered, the active one first and then the newest, and after them the imported names."""
    # The active one can still be asked, and the learner answers from its embeddings, with no prediction stored.
    has_answered = Q(is_active=True) | Q(tagger__in=[tagger.name for tagger in catalogue.TAGGERS if tagger.embeds])
    for model in (Prediction, FormerPrediction, Abstention):
        has_answered |= Q(Exists(model.objects.filter(version=OuterRef("pk"))))
    versions = Version.objects.filter(has_answered, question=question).order_by("-is_active", "-number")
    versions = versions.exclude(is_interim=True, is_active=False)
    return [*(Source(question, each.tagger, each) for each in versions), *imported(question)]


def imported(question: Question, groups: Iterable[Group] | None = None) -> list[Source]:
    """The taggers whose predictions came from outside. Give the question's `groups` if they have been counted."""
    numbers, side_by_side = defaultdict[str, set[int | None]](set), set[str]()
    for group in groups_of(question) if groups is None else groups:
        if group.position:
            numbers[group.tagger].add(group.number)
        if group.position > 1:
            side_by_side.add(group.tagger)
    found: list[Source] = []
    for tagger, own in sorted(numbers.items()):
        # As in an export of two language models, which are both called "llm".
        if tagger in side_by_side and len(own) > 1 and None not in own:
            found += [Source(question, tagger, number=each) for each in sorted(own, key=lambda it: -(it or 0))]
        else:
            found.append(Source(question, tagger))
    made_here = Version.objects.filter(question=question).only("tagger", "number")
    taken = {name for each in made_here for name in (each.tagger, str(each))}
    return [replace(each, is_namesake=each.plain_name in taken) for each in found]


def to_show(question: Question, name: str) -> Source:
    """As `find`, but a version need not have answered yet."""
    versions = Version.objects.filter(question=question).order_by("-is_active", "-number")
    known = [*(Source(question, each.tagger, each) for each in versions), *imported(question)]
    choice = showing.choice_of(question)
    chosen = Source(question, choice.tagger, number=choice.number)  # whose predictions may have been deleted
    return _among([*known, chosen] if choice.tagger and not choice.line and chosen not in known else known, name)


def find(question: Question, name: str) -> Source:
    """A bare name, such as "llm", means that tagger's active or else newest version, before any import of that name."""
    return _among(of_question(question), name)


def _among(known: list[Source], name: str) -> Source:
    for source in known:
        if name in (source.name, source.plain_name, source.tagger):
            return source
    if not known:
        raise Refused("No tagger has answered this question yet. Pre-label the items, or import predictions.")
    raise Refused(f"“{name[:80]}” has no predictions here. These have: {joined(source.name for source in known)}.")


def answers_of(source: Source, among: list[int] | None = None) -> SourceAnswers:
    """Equal answers are one object, so change none. `among` may name the only items that matter, a few thousand."""
    wanted = Q() if among is None else Q(item__in=among)
    answers: dict[int, Answer] = {}
    parsed = cache(json.loads)
    for model in (FormerPrediction, Prediction) if source.version else (Prediction,):
        rows = model.objects.filter(source.rows, wanted).values_list("item", Cast("answer", TextField()))
        answers.update((item, parsed(text)) for item, text in rows.iterator())
    abstentions = Abstention.objects.filter(version=source.version) if source.version else Abstention.objects.none()
    return SourceAnswers(answers, set(abstentions.filter(wanted).values_list("item", flat=True)) - answers.keys())
