"""Each annotator's record, from their blind answers outside calibration rounds."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Count, Max, Q

from apps.agreement.caching import Source
from apps.annotation.models import Purpose
from apps.corpus.models import Final
from apps.projects.models import Project, User
from apps.projects.plots import Point
from apps.projects.services.people import annotators_of
from apps.quality.annotators import figures, reliability
from apps.quality.annotators import readings as rows
from apps.quality.annotators.confusions import Confusion, habitual
from apps.quality.annotators.figures import Drift, Overlap
from apps.quality.annotators.readings import Reading, Units

_FOLLOWING = frozenset({Final.Source.UNANIMOUS.value, Final.Source.SINGLE.value})


@dataclass(frozen=True)
class Record:
    answers: int
    pace: Point
    with_others: Point
    with_gold: Point
    with_finals: Point  # those that did not follow from the person's own answer or ruling
    with_all_finals: Point
    reliability: reliability.Reliability
    against_finals: list[Confusion]
    against_others: list[Confusion]
    others_drift: Drift | None
    gold_drift: Drift | None
    pace_drift: Drift | None

    @property
    def own_finals(self) -> int:
        return self.with_all_finals.n - self.with_finals.n


@dataclass(frozen=True)
class _Sources:
    measured: Mapping[int, Sequence[Reading]]  # by item
    finals: Mapping[int, tuple[Units, str]]
    adjudicators: Mapping[int, int]
    seconds: Mapping[int, Sequence[float]]
    fit: reliability.Fit


@dataclass(frozen=True)
class Team:
    records: dict[int, Record]
    nothing_yet: Record
    why_no_reliability: str

    def of(self, person: User) -> Record:
        return self.records.get(person.pk, self.nothing_yet)


def people(project: Project, team: Team) -> list[User]:
    """Today's annotators, and whoever else has answers here: those who left, and names from files."""
    users = {*annotators_of(project), *User.objects.in_bulk(team.records).values()}
    return sorted(users, key=lambda user: (user.pk not in team.records, user.username.casefold()))


def team(project: Project) -> Team:
    finals = Final.objects.filter(project=project).aggregate(
        count=Count("pk"), gold=Count("pk", filter=Q(item__is_gold=True)), last=Max("at")
    )
    return Source(project).cached("annotators", lambda: _team(project), finals)


def _team(project: Project) -> Team:
    readings, by_person, measured = rows.readings(project), defaultdict(list), defaultdict(list)
    plain = Purpose.READING.value
    for reading in readings:
        by_person[reading.person].append(reading)
        if reading.purpose == plain:
            measured[reading.item].append(reading)
    fit = reliability.fit(project, readings)
    sources = _Sources(measured, rows.finals(project), rows.adjudicators(project), rows.seconds(project), fit)
    records = {person: _record(person, own, sources) for person, own in by_person.items()}
    return Team(records, _record(0, [], sources), fit.reason)


def _record(person: int, own: Sequence[Reading], sources: _Sources) -> Record:
    overlaps: dict[str, list[Overlap]] = defaultdict(list)
    dated: dict[str, list[Overlap]] = defaultdict(list)
    against_others, against_finals = Counter[tuple[Units, Units]](), Counter[tuple[Units, Units]]()
    overlap, plain, gold = cache(figures.overlap), Purpose.READING.value, Purpose.GOLD.value

    def note(name: str, reading: Reading, references: tuple[Units, ...]) -> None:
        overlaps[name].append(found := overlap(reading.units, references))
        if reading.is_dated:
            dated[name].append(found)

    for reading in own:
        beside = sources.measured[reading.item] if reading.purpose == plain else ()
        if len(beside) > 1:
            note("others", reading, others := tuple(other.units for other in beside if other is not reading))
            for other in others:
                against_others[reading.units, other] += 1
        if reading.item not in sources.finals:
            continue
        final, source = sources.finals[reading.item]
        if reading.purpose != gold:
            note("all finals", reading, (final,))
            # Such a final is the person's own answer or ruling, and would only show that they agree with themselves.
            if source in _FOLLOWING or sources.adjudicators.get(reading.item) == person:
                continue
        note("gold" if reading.purpose == gold else "finals", reading, (final,))
        against_finals[reading.units, final] += 1
    seconds = sources.seconds.get(person, ())
    return Record(
        answers=len(own),
        pace=figures.pace(seconds),
        with_others=figures.agreement(overlaps["others"], if_none="No item shared with anyone."),
        with_gold=figures.agreement(overlaps["gold"], if_none="No gold item answered."),
        with_finals=figures.agreement(overlaps["finals"], if_none="No final set by someone else."),
        with_all_finals=figures.agreement(overlaps["all finals"]),
        reliability=sources.fit.reliability(person),
        against_finals=habitual(against_finals),
        against_others=habitual(against_others),
        others_drift=figures.drift(dated["others"], figures.agreement),
        gold_drift=figures.drift(dated["gold"], figures.agreement),
        pace_drift=figures.drift(seconds, figures.pace),
    )
