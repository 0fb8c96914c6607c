"""What imported files say about the raters, such as their age. It is personal data, and only managers see it."""

import json
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import pairwise
from typing import Any

from django.db.models import Count, Exists, Max, OuterRef

from apps.annotation.models import Annotation, Trait
from apps.core.numbers import as_number
from apps.jobs.models import Job
from apps.projects.models import Project

Traits = dict[str, Any]  # one person's, by name

SMALLEST_GROUP = 5  # raters; fewer with a trait in common could be told by it
OTHERS, _AND_OTHERS = "(others)", " and others"
_RANGES = 4


def of_people(project: Project, people: Collection[int]) -> dict[int, Traits]:
    """By the user's id. The latest import's value stands."""
    found: dict[int, Traits] = defaultdict(dict)
    rows = Trait.objects.filter(project=project, rater__in=people).order_by("pk")
    for rater, name, value in rows.values_list("rater", "name", "value"):
        found[rater][name] = value
    return dict(found)


def is_trait(project: Project, name: str) -> bool:
    return Trait.objects.filter(project=project, name=name).exists()


def names(project: Project) -> list[str]:
    return sorted(Trait.objects.filter(project=project).values_list("name", flat=True).distinct())


def version(project: Project) -> object:
    """Changes whenever the traits do."""
    return Trait.objects.filter(project=project).aggregate(Count("pk"), Max("pk"))


def groups(project: Project, people: Collection[int], wanted: Sequence[str]) -> dict[str, dict[int, str]]:
    """By trait, each of these people's group as it may leave the site. A trait that makes no two groups is absent.

    Every group has SMALLEST_GROUP people or more, and everyone is in one, so that taking groups from the whole never
    leaves fewer. `people` must be just those whose answers are in the figure or the file.
    """
    return _among(people, _of_everyone(project, people, wanted))


def shareable(project: Project, people: Collection[int], wanted: Sequence[str]) -> dict[int, Traits]:
    """Several traits for each person, as `groups` gives them. Together they narrow people down further, so the rule
    holds for each combination too: those with a rare one are left out, and are never fewer than SMALLEST_GROUP.
    """
    whole = _of_everyone(project, people, wanted)
    if not (each := _among(people, whole)):
        return {}
    # Another file may tell apart people whom this one pools, so a combination must be common in the project too.
    rare = _pooled(_combinations(whole))
    pooled = _pooled({person: () if person in rare else own for person, own in _combinations(each).items()})
    return {person: {name: each[name][person] for name in each} for person in people if person not in pooled}


def _of_everyone(project: Project, people: Collection[int], wanted: Sequence[str]) -> dict[str, dict[int, str]]:
    """The groups among all who answered in the project. Every table and file starts from these and can only join them.

    With ranges of their own, "up to 30" in one file and "up to 31" in another would give someone's age away.
    """
    everyone = {*people, *Annotation.objects.filter(project=project).values_list("annotator", flat=True).distinct()}
    known = of_people(project, everyone)
    values = {name: {person: known.get(person, {}).get(name, "") for person in everyone} for name in wanted}
    return {name: found for name in wanted if (found := _grouped(_in_ranges(values[name])))}


def _among(people: Collection[int], whole: dict[str, dict[int, str]]) -> dict[str, dict[int, str]]:
    own = {name: {person: found[person] for person in people} for name, found in whole.items()}
    return {name: found for name in own if (found := _grouped(own[name]))}


def _combinations(each: dict[str, dict[int, str]]) -> dict[int, tuple[str, ...]]:
    return {person: tuple(found[person] for found in each.values()) for person in next(iter(each.values()))}


def _grouped(values: dict[int, str]) -> dict[int, str]:
    pooled = _pooled(values)
    sizes = Counter(values[person] for person in pooled)
    large = [value for value, size in sizes.items() if value not in ("", OTHERS) and size >= SMALLEST_GROUP]
    others = large[0].removesuffix(_AND_OTHERS) + _AND_OTHERS if large else OTHERS
    found = {person: others if person in pooled else value for person, value in values.items()}
    return found if len(set(found.values())) > 1 else {}


def _pooled(values: Mapping[int, Hashable]) -> set[int]:
    """Those with a rare value or none. If they are too few, the smallest of the other groups joins them."""
    sizes = Counter(values.values())
    large = sorted(
        (value for value, size in sizes.items() if value and size >= SMALLEST_GROUP),
        key=lambda value: (sizes[value], repr(value)),
    )
    rest = len(values) - sum(sizes[value] for value in large)
    kept = set(large[1:] if 0 < rest < SMALLEST_GROUP else large)
    return {person for person, value in values.items() if value not in kept}


def _in_ranges(values: dict[int, str]) -> dict[int, str]:
    """Numbers such as ages, if some are rare, as ranges. The outer ends stay open, since each is one person's."""
    numbers = {person: number for person, value in values.items() if (number := as_number(value)) is not None}
    sizes, ordered = Counter(numbers.values()), sorted(numbers.values())
    is_numeric = 2 * len(numbers) > sum(map(bool, values.values()))
    if not is_numeric or len(sizes) <= _RANGES or min(sizes.values()) >= SMALLEST_GROUP:
        return values
    count = min(_RANGES, len(ordered) // SMALLEST_GROUP)
    cuts = sorted({ordered[len(ordered) * at // count - 1] for at in range(1, count)} - {ordered[-1]})
    if not cuts:
        return values
    inner = [f"over {low:g} to {high:g}" for low, high in pairwise(cuts)]
    ranges = [f"up to {cuts[0]:g}", *inner, f"over {cuts[-1]:g}"]
    return values | {person: ranges[bisect_left(cuts, number)] for person, number in numbers.items()}


def as_text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def save(project: Project, given: dict[int, Traits], job: Job | None) -> None:
    """Call inside a service's transaction."""
    if job:  # which may have been resumed
        Trait.objects.filter(job=job, rater__in=given).delete()
    Trait.objects.bulk_create(
        Trait(project=project, rater_id=rater, name=name, value=value, job=job)
        for rater, own in given.items()
        for name, value in own.items()
    )


def undo(project: Project, job_id: int) -> int:
    """Delete an import's traits, and those of people whose answers have all gone. Return how many."""
    rows = Trait.objects.filter(project=project)
    has_answered = Exists(Annotation.objects.filter(project=project, annotator=OuterRef("rater")))
    return rows.filter(job=job_id).delete()[0] + rows.filter(~has_answered).delete()[0]
