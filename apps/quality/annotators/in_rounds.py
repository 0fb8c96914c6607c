"""Each person's figures in each calibration round."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from apps.agreement.table import as_text
from apps.agreement.units import Units
from apps.annotation.models import Annotation, Purpose, Round
from apps.core.plots import Point
from apps.people.models import User
from apps.projects.models import Project
from apps.quality.annotators import figures, queries


@dataclass(frozen=True)
class RoundStats:
    answers: int
    pace: Point
    with_others: Point


def figures_of(project: Project, only: Round | None = None) -> dict[int, dict[int, RoundStats]]:
    """On the question in focus. By the round's number, and then by person."""
    in_round = {"item__round": only.number} if only else {"item__round__isnull": False}
    given = Annotation.objects.filter(item__project=project, purpose=Purpose.CALIBRATION, is_late=False, **in_round)
    read, by_item = queries.reader(project.question), defaultdict[tuple[int, int], dict[int, Units]](dict)
    rows = given.blind().values_list("item__round", "item", "annotator", as_text("answer"))
    for number, item, person, answer in rows:
        if (units := read(answer)) is not None:
            by_item[number, item][person] = units
    overlaps = defaultdict[tuple[int, int], list[figures.Overlap | None]](list)
    for (number, _), answers in by_item.items():
        tallied = figures.ItemAnswers(list(answers.values()))
        for person, units in answers.items():
            overlaps[number, person].append(tallied.overlap(units) if len(answers) > 1 else None)
    seconds = defaultdict[tuple[int | None, int], list[float]](list)
    timed = given.filter(revision=1, seconds__isnull=False)
    for timed_in, person, taken in timed.values_list("item__round", "annotator", "seconds"):
        seconds[timed_in, person].append(taken or 0.0)
    found = defaultdict[int, dict[int, RoundStats]](dict)
    for (number, person), own in sorted(overlaps.items()):
        with_others = figures.agreement(list(filter(None, own)), if_none="No item shared with anyone.")
        if not project.question.kind.makes_disputes:
            with_others = figures.NOT_SCORED
        found[number][person] = RoundStats(len(own), figures.pace(seconds[number, person]), with_others)
    return dict(found)


def by_name(by_person: Mapping[int, RoundStats]) -> list[tuple[str, RoundStats]]:
    people = User.objects.only("username").in_bulk(by_person).values()
    return [(user.username, by_person[user.pk]) for user in sorted(people, key=lambda user: user.username.casefold())]
