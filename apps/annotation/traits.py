"""What imported files say about the raters, such as their age. It is personal data, and only managers see it."""

import json
from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Exists, OuterRef

from apps.annotation.models import Annotation, Trait
from apps.jobs.models import Job
from apps.projects.models import Project

Traits = dict[str, Any]  # one person's, by name


def of_people(project: Project, people: Collection[int]) -> dict[int, Traits]:
    """By the user's id. The latest import's value stands."""
    found: dict[int, Traits] = defaultdict(dict)
    rows = Trait.objects.filter(project=project, rater__in=people).order_by("pk")
    for rater, name, value in rows.values_list("rater", "name", "value"):
        found[rater][name] = value
    return dict(found)


def is_trait(project: Project, name: str) -> bool:
    return Trait.objects.filter(project=project, name=name).exists()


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
