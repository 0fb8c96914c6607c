from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from django.db.models import Count, Model, Q, QuerySet
from django.shortcuts import get_object_or_404

from apps.corpus.models import Final, Item
from apps.projects.models import Project

Row = TypeVar("Row", bound=Model)


def in_chunks(rows: QuerySet[Row], size: int = 500) -> Iterator[list[Row]]:
    """By key ranges, so that no cursor stays open while the caller writes."""
    chunk = list(rows.order_by("pk")[:size])
    while chunk:
        yield chunk
        chunk = list(rows.filter(pk__gt=chunk[-1].pk).order_by("pk")[:size])


def item_or_404(project: Project, item_id: int) -> Item:
    return get_object_or_404(Item, project=project, pk=item_id)


def state_counts(project: Project) -> Counter[str]:
    return Counter(dict(Item.objects.filter(project=project).values_list("state").annotate(Count("pk"))))


def _set_apart(project: Project) -> Q:
    # Whole answers are compared: SQLite would read a label such as "1" or "null" at a JSON key as a number or a null.
    condition = Q(pk__in=[])
    for name in project.set_apart_labels:
        condition |= Q(answer={"label": name})
    return condition


def set_apart_finals(project: Project) -> QuerySet[Final]:
    return Final.objects.filter(_set_apart(project), project=project)


def usable_finals(project: Project) -> QuerySet[Final]:
    return Final.objects.filter(project=project).exclude(_set_apart(project))
