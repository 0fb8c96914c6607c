"""Each annotator's record, from their blind answers outside calibration rounds."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Count, Max

from apps.agreement.caching import Source
from apps.annotation.models import Purpose
from apps.core.plots import Point
from apps.corpus.models import Final
from apps.people.models import User
from apps.projects.models import Project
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
    others_drift: Drift | None
    gold_drift: Drift | None
    pace_drift: Drift | None

    @property
    def own_finals(self) -> int:
        return self.with_all_finals.n - self.with_finals.n


@dataclass(frozen=True)
class _Sources:
    shared: Mapping[int, figures.Readers]  # by item
    finals: Mapping[int, tuple[Units, str]]
    adjudicators: Mapping[int, int]
    seconds: Mapping[int, Sequence[float]]
    fit: reliability.Fit


@dataclass(frozen=True)
class Team:
    records: dict[int, Record]
    nothing_yet: Record
    why_no_reliability: str
    former_gold_checks: Mapping[int, int]  # by person

    def of(self, person: User) -> Record:
        return self.records.get(person.pk, self.nothing_yet)


def people(project: Project, team: Team, others: Iterable[int] = ()) -> list[User]:
    """Today's annotators, and whoever else has answers here: those who left, and names from files."""
    users = {
        *annotators_of(project),
        *User.objects.in_bulk({*team.records, *team.former_gold_checks, *others}).values(),
    }
    return sorted(users, key=lambda user: (user.pk not in team.records, user.username.casefold()))


def team(project: Project) -> Team:
    finals = Final.objects.filter(project=project).aggregate(Count("pk"), Max("at"))
    return Source(project).cached("annotators", lambda: _team(project), finals, rows.gold_items(project))


def _plain_by_item(readings: Sequence[Reading]) -> dict[int, list[Reading]]:
    """Of the items that have two or more."""
    by_item, plain = defaultdict(list), Purpose.READING.value
    for reading in readings:
        if reading.purpose == plain:
            by_item[reading.item].append(reading)
    return {item: each for item, each in by_item.items() if len(each) > 1}


def against_others(project: Project, person: User) -> list[Confusion]:
    """For one person at a time: everyone's would set each of an item's readers against each other."""

    def compute() -> list[Confusion]:
        pairs = Counter[tuple[Units, Units]]()
        for beside in _plain_by_item(rows.readings(project)).values():
            if own := next((each for each in beside if each.person == person.pk), None):
                pairs.update((own.units, other.units) for other in beside if other is not own)
        return habitual(pairs)

    return Source(project).cached("habits", compute, person.pk)


def _team(project: Project) -> Team:
    readings, by_person = rows.readings(project), defaultdict(list)
    for reading in readings:
        by_person[reading.person].append(reading)
    readers = cache(figures.Readers)
    shared = {item: readers(tuple(one.units for one in each)) for item, each in _plain_by_item(readings).items()}
    fit = reliability.fit(project, readings)
    sources = _Sources(shared, rows.finals(project), rows.adjudicators(project), rows.seconds(project), fit)
    records = {person: _record(person, own, sources) for person, own in by_person.items()}
    former = dict(rows.former_gold_checks(project).values_list("annotator").annotate(Count("pk")))
    return Team(records, _record(0, [], sources), fit.reason, former)


def _record(person: int, own: Sequence[Reading], sources: _Sources) -> Record:
    overlaps: dict[str, list[Overlap]] = defaultdict(list)
    dated: dict[str, list[Overlap]] = defaultdict(list)
    against_finals = Counter[tuple[Units, Units]]()
    overlap, plain, gold = cache(figures.overlap), Purpose.READING.value, Purpose.GOLD.value

    def note(name: str, reading: Reading, found: Overlap) -> None:
        overlaps[name].append(found)
        if reading.is_dated:
            dated[name].append(found)

    for reading in own:
        if reading.purpose == plain and reading.item in sources.shared:
            note("others", reading, sources.shared[reading.item].overlap(reading.units))
        if reading.item not in sources.finals:
            continue
        final, source = sources.finals[reading.item]
        if reading.purpose != gold:
            note("all finals", reading, overlap(reading.units, (final,)))
            # Such a final is the person's own answer or ruling, and would only show that they agree with themselves.
            if source in _FOLLOWING or sources.adjudicators.get(reading.item) == person:
                continue
        note("gold" if reading.purpose == gold else "finals", reading, overlap(reading.units, (final,)))
        against_finals[reading.units, final] += 1
    seconds = sources.seconds.get(person, ())
    return Record(
        answers=len(own),
        pace=figures.pace(seconds),
        with_others=figures.agreement(overlaps["others"], if_none="No item shared with anyone."),
        with_gold=figures.agreement(overlaps["gold"], if_none="No answer on an item that is gold."),
        with_finals=figures.agreement(overlaps["finals"], if_none="No final set by someone else."),
        with_all_finals=figures.agreement(overlaps["all finals"]),
        reliability=sources.fit.reliability(person),
        against_finals=habitual(against_finals),
        others_drift=figures.drift(dated["others"], figures.agreement),
        gold_drift=figures.drift(dated["gold"], figures.agreement),
        pace_drift=figures.drift(seconds, figures.pace),
    )
