"""Puts a question's verdicts together, and keeps what is slow to work out and does not depend on ε."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar, cast

from django.db.models import Exists, Max, OuterRef
from django.utils.functional import cached_property

from apps.agreement.measures.alpha import OffScaleError
from apps.agreement.snapshot import cache_key
from apps.analysis.independence import why_not_fillable
from apps.analysis.models import FilledAnswer
from apps.analysis.statistics.alt_test import AltTest, alt_test
from apps.analysis.verdict import readings, selection
from apps.analysis.verdict.confusions import Confusions, confusions
from apps.analysis.verdict.pairing import ABSTAINED, Pairing, pair
from apps.analysis.verdict.scores import Alphas, Scores, alphas, score
from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.core.cache import cache
from apps.core.errors import Refused
from apps.jobs.models import ACTIVE, Job
from apps.people.models import User
from apps.prompts.queries import prompt_of, prompts_tried
from apps.questions.label_set import ORDER_UNCONFIRMED, scale_order
from apps.questions.models import Question
from apps.taggers.models import Prediction, Version
from apps.taggers.sources import Source, find, of_question

T = TypeVar("T")

# The paper's advice: the dearer a person's time, the more a model may fall behind them.
EPSILONS = {0.1: "Crowd workers", 0.15: "Skilled readers", 0.2: "Experts"}
DEFAULT_EPSILON = min(EPSILONS)
FREE_TEXT = "Free text has no verdict: no two people write the same words, so there is nothing to score a tagger by."


def read_epsilon(text: str) -> float:
    try:
        if 0 <= (epsilon := float(text)) < 1:
            return epsilon
    except ValueError:
        pass
    raise Refused(f"ε is a number from 0 to below 1, such as 0.1, 0.15 or 0.2, and “{text[:40]}” is not.")


@dataclass(frozen=True)
class Evidence:
    items: int
    abstentions: int  # among those
    left_out: Counter[str]
    how: str
    fillable: int
    skew: selection.Skew | None
    scores: Scores | None  # None without items, or with an obstacle
    obstacle: str


@dataclass(frozen=True)
class Verdict:
    source: Source
    epsilon: float
    evidence: Evidence
    test: AltTest | None  # None while it cannot say
    tries: int  # the prompts and taggers that were set beside these people
    find_alphas: Callable[[], Alphas | None]  # slow, and a list of taggers does not show them

    @cached_property
    def alphas(self) -> Alphas | None:
        return self.find_alphas() if self.evidence.scores else None

    @property
    def can_fill(self) -> bool:
        return bool(self.evidence.fillable) and not why_not_fillable(self.source)

    @cached_property
    def names(self) -> list[str]:
        """Of the people, in the order of the scores."""
        ids = self.evidence.scores.people.tolist() if self.evidence.scores else []
        users = User.objects.only("username").in_bulk(ids)
        return [users[pk].username for pk in ids]


class Judging:
    """Made once for a page or a command, so that the people's readings are loaded once for all its taggers."""

    def __init__(self, question: Question) -> None:
        self.question, self._pairings = question, dict[Source, Pairing]()
        events = Event.objects.filter(project=question.project).exclude(action__in=("answers.seen", "item.shown"))
        # An import writes its rows long before its audit event, and a learner's refit writes none.
        newest = [model.objects.aggregate(Max("pk")) for model in (Annotation, Prediction, Version)]
        jobs = Job.objects.filter(project=question.project, state__in=ACTIVE).order_by("pk").values_list("pk", "done")
        self._state = (events.order_by("-pk").values_list("pk").first(), newest, list(jobs))

    @cached_property
    def sources(self) -> list[Source]:
        """With versions whose only answers come from `start_filling`."""
        found = of_question(self.question)
        was_filled = Exists(FilledAnswer.objects.filter(version=OuterRef("pk")))
        others = Version.objects.filter(was_filled, question=self.question).order_by("-number")
        found += [source for each in others if (source := Source(self.question, each.tagger, each)) not in found]
        return sorted(found, key=lambda each: (not each.version, not (each.version and each.version.is_active)))

    def find(self, name: str) -> Source:
        """As `sources.find`. Free text gets its answer whether or not a tagger has answered it."""
        if not self.question.kind.makes_disputes:
            return Source(self.question, name)
        exact, bare = ([each for each in self.sources if name == getattr(each, by)] for by in ("name", "tagger"))
        return next(iter(exact + bare), None) or find(self.question, name)

    @cached_property
    def tries(self) -> int:
        others = [each for each in self.sources if not (each.version and prompt_of(each.version))]
        return prompts_tried(self.question) + len(others)

    def verdict(self, source: Source, epsilon: float = DEFAULT_EPSILON) -> Verdict:
        evidence = self._cached(lambda: self._evidence(source), "evidence", source)
        test = alt_test(evidence.scores.wins, epsilon) if evidence.scores else None
        return Verdict(source, epsilon, evidence, test, self.tries, lambda: self._alphas(source))

    def _alphas(self, source: Source) -> Alphas | None:
        return self._cached(lambda: alphas(self.pairing(source), self.question.kind.scoring()), "alphas", source)

    def confusions(self, source: Source) -> Confusions:
        return self._cached(lambda: confusions(self.pairing(source), self.question.kind), "confusions", source)

    def _cached(self, compute: Callable[[], T], what: str, source: Source) -> T:
        key = cache_key(self.question, "verdict", what, self._state, source.name, bool(source.version))
        return cast(T, cache.get_or_set(key, compute))

    @cached_property
    def _people(self) -> tuple[readings.Readings, Counter[str]]:
        left_out = Counter[str]()
        return selection.fair_part(self.question, readings.load(self.question, left_out), left_out), left_out

    def pairing(self, source: Source) -> Pairing:
        if source not in self._pairings:
            self._pairings[source] = self._cached(lambda: pair(source, self._people[0]), "pairing", source)
        return self._pairings[source]

    def _evidence(self, source: Source) -> Evidence:
        if not self.question.kind.makes_disputes:
            return Evidence(0, 0, Counter(), "", 0, None, None, FREE_TEXT)
        pairing, scores = self.pairing(source), None
        obstacle = ORDER_UNCONFIRMED if scale_order(self.question) is None else ""
        if len(pairing.tagger) and not obstacle:
            try:
                scores = score(pairing, self.question.kind.scoring())
            except OffScaleError as error:
                obstacle = str(error)
        return Evidence(
            items=len(pairing.tagger),
            abstentions=int((pairing.tagger == ABSTAINED).sum()),
            left_out=self._people[1] + pairing.left_out,
            how=pairing.how,
            fillable=pairing.fillable,
            skew=pairing.skew,
            scores=scores,
            obstacle=obstacle,
        )
