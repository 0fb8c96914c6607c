"""Each person's figures in each calibration round."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from django.db.models import TextField
from django.db.models.functions import Cast

from apps.annotation.models import Annotation, Purpose, Round
from apps.core.plots import Point
from apps.people.models import User
from apps.projects.models import Project
from apps.quality.annotators import figures
from apps.quality.annotators.readings import Units, parser


@dataclass(frozen=True)
class Part:
    answers: int
    pace: Point
    with_others: Point


def figures_of(project: Project, only: Round | None = None) -> dict[int, dict[int, Part]]:
    """By the round's number, and then by person."""
    in_round = {"item__round": only.number} if only else {"item__round__isnull": False}
    given = Annotation.objects.filter(item__project=project, purpose=Purpose.CALIBRATION, is_late=False, **in_round)
    parse, by_item = parser(project), defaultdict[tuple[int, int], dict[int, Units]](dict)
    rows = given.blind().values_list("item__round", "item", "annotator", Cast("answer", TextField()))
    for number, item, person, answer in rows:
        by_item[number, item][person] = parse(answer)
    overlaps = defaultdict[tuple[int, int], list[figures.Overlap | None]](list)
    for (number, _), answers in by_item.items():
        readers = figures.Readers(list(answers.values()))
        for person, units in answers.items():
            overlaps[number, person].append(readers.overlap(units) if len(answers) > 1 else None)
    seconds = defaultdict[tuple[int | None, int], list[float]](list)
    timed = given.filter(revision=1, seconds__isnull=False)
    for timed_in, person, taken in timed.values_list("item__round", "annotator", "seconds"):
        seconds[timed_in, person].append(taken or 0.0)
    found = defaultdict[int, dict[int, Part]](dict)
    for (number, person), own in sorted(overlaps.items()):
        with_others = figures.agreement(list(filter(None, own)), if_none="No item shared with anyone.")
        found[number][person] = Part(len(own), figures.pace(seconds[number, person]), with_others)
    return dict(found)


def by_name(parts: Mapping[int, Part]) -> list[tuple[str, Part]]:
    people = User.objects.only("username").in_bulk(parts).values()
    return [(user.username, parts[user.pk]) for user in sorted(people, key=lambda user: user.username.casefold())]
