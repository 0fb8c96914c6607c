"""Each annotator's figures on one question, from their blind answers outside calibration rounds."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache

from django.db.models import Count

from apps.agreement.retests import retested, retests_version
from apps.agreement.snapshot import Snapshot, cached, finals_version
from apps.agreement.units import Units, parser
from apps.annotation.models import Purpose
from apps.core.plots import Point
from apps.corpus.models import Final
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.services.people import annotators_of
from apps.quality.annotators import figures, queries, reliability
from apps.quality.annotators.confusions import Confusion, habitual
from apps.quality.annotators.figures import Drift, Overlap
from apps.quality.annotators.queries import BlindAnswer

# Finals that are simply the annotators' own answer, or that a rule made of their answers.
_OWN_ANSWER = frozenset(source.value for source in (Final.Source.UNANIMOUS, Final.Source.SINGLE, *Final.RULES))


@dataclass(frozen=True)
class AnnotatorStats:
    answers: int
    pace: Point
    with_others: Point
    with_oneself: Point
    with_gold: Point
    with_finals: Point  # those that did not follow from the person's own answer or ruling
    with_all_finals: Point
    reliability: reliability.Reliability
    against_finals: list[Confusion]
    others_drift: Drift | None
    gold_drift: Drift | None
    pace_drift: Drift | None

    @property
    def own_finals(self) -> int:
        return self.with_all_finals.n - self.with_finals.n


@dataclass(frozen=True)
class _References:
    """What each person's answers are compared with."""

    shared: Mapping[int, figures.ItemAnswers]  # by item
    finals: Mapping[int, tuple[Units, str]]
    adjudicators: Mapping[int, int]
    seconds: Mapping[int, Sequence[float]]
    fit: reliability.TeamReliability
    retests: Mapping[int, Sequence[Overlap]]  # by person


@dataclass(frozen=True)
class TeamStats:
    by_person: dict[int, AnnotatorStats]
    without_answers: AnnotatorStats
    why_no_reliability: str
    former_gold_checks: Mapping[int, int]  # by person

    def of(self, person: User) -> AnnotatorStats:
        return self.by_person.get(person.pk, self.without_answers)


def people(project: Project, team: TeamStats, others: Iterable[int] = ()) -> list[User]:
    """Today's annotators, and whoever else has answers here: those who left, and names from files."""
    users = {
        *annotators_of(project),
        *User.objects.in_bulk({*team.by_person, *team.former_gold_checks, *others}).values(),
    }
    return sorted(users, key=lambda user: (user.pk not in team.by_person, user.username.casefold()))


def _readings_by_item(answers: Sequence[BlindAnswer]) -> dict[int, list[BlindAnswer]]:
    """The ordinary readings, without gold checks and third readings, of the items that have two or more."""
    by_item, plain = defaultdict(list), Purpose.READING.value
    for answer in answers:
        if answer.purpose == plain:
            by_item[answer.item].append(answer)
    return {item: each for item, each in by_item.items() if len(each) > 1}


@cached()
def against_others(snapshot: Snapshot, person: int) -> list[Confusion]:
    """For one person at a time: for everyone, the work would grow with the square of an item's readings."""
    pairs = Counter[tuple[Units, Units]]()
    for beside in _readings_by_item(queries.blind_answers(snapshot.project)).values():
        if own := next((each for each in beside if each.person == person), None):
            pairs.update((own.units, other.units) for other in beside if other is not own)
    return habitual(pairs)


def _retest_overlaps(project: Project) -> dict[int, list[Overlap]]:
    parse, found = cache(parser(project.question)), defaultdict(list)
    for each in retested(project):
        first, *later = (parse(json.dumps(answer)) for answer in each.answers)
        found[each.person].append(figures.overlap(first, later))
    return found


@cached(finals_version, queries.gold_items, retests_version)
def team(snapshot: Snapshot) -> TeamStats:
    project = snapshot.project
    answers, own_answers = queries.blind_answers(project), defaultdict(list)
    for answer in answers:
        own_answers[answer.person].append(answer)
    if not project.question.kind.makes_disputes:
        return _unscored(project, own_answers)
    tallied = cache(figures.ItemAnswers)
    shared = {item: tallied(tuple(one.units for one in each)) for item, each in _readings_by_item(answers).items()}
    fit = reliability.fit(project.question, answers)
    finals, seconds = queries.finals(project), queries.seconds(project)
    references = _References(shared, finals, queries.adjudicators(project), seconds, fit, _retest_overlaps(project))
    by_person = {person: _stats(person, own, references) for person, own in own_answers.items()}
    former = dict(queries.former_gold_checks(project).values_list("annotator").annotate(Count("pk")))
    return TeamStats(by_person, _stats(0, [], references), fit.reason, former)


def _unscored(project: Project, own_answers: Mapping[int, Sequence[BlindAnswer]]) -> TeamStats:
    """How many answers each person gave, and at what pace."""
    fit = reliability.TeamReliability(figures.NOT_SCORED.reason)
    nothing = _References({}, {}, {}, queries.seconds(project), fit, {})
    by_person = {
        person: replace(_stats(person, own, nothing), with_others=figures.NOT_SCORED)
        for person, own in own_answers.items()
    }
    return TeamStats(by_person, _stats(0, [], nothing), fit.reason, {})


def _stats(person: int, own: Sequence[BlindAnswer], references: _References) -> AnnotatorStats:
    overlaps: dict[str, list[Overlap]] = defaultdict(list)
    dated: dict[str, list[Overlap]] = defaultdict(list)
    against_finals = Counter[tuple[Units, Units]]()
    overlap, plain, gold = cache(figures.overlap), Purpose.READING.value, Purpose.GOLD.value

    def note(name: str, answer: BlindAnswer, found: Overlap) -> None:
        overlaps[name].append(found)
        if answer.is_dated:
            dated[name].append(found)

    for answer in own:
        if answer.purpose == plain and answer.item in references.shared:
            note("others", answer, references.shared[answer.item].overlap(answer.units))
        if answer.item not in references.finals:
            continue
        final, source = references.finals[answer.item]
        if answer.purpose != gold:
            note("all finals", answer, overlap(answer.units, (final,)))
            # Such a final is the person's own answer or ruling, and would only show that they agree with themselves.
            if source in _OWN_ANSWER or references.adjudicators.get(answer.item) == person:
                continue
        note("gold" if answer.purpose == gold else "finals", answer, overlap(answer.units, (final,)))
        against_finals[answer.units, final] += 1
    seconds = references.seconds.get(person, ())
    return AnnotatorStats(
        answers=len(own),
        pace=figures.pace(seconds),
        with_others=figures.agreement(overlaps["others"], if_none="No item shared with anyone."),
        with_oneself=figures.agreement(references.retests.get(person, ()), if_none="No retest."),
        with_gold=figures.agreement(overlaps["gold"], if_none="No answer on an item that is gold."),
        with_finals=figures.agreement(overlaps["finals"], if_none="No final set by someone else."),
        with_all_finals=figures.agreement(overlaps["all finals"]),
        reliability=references.fit.reliability(person),
        against_finals=habitual(against_finals),
        others_drift=figures.drift(dated["others"], figures.agreement),
        gold_drift=figures.drift(dated["gold"], figures.agreement),
        pace_drift=figures.drift(seconds, figures.pace),
    )
