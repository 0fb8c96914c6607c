from collections import Counter
from collections.abc import Iterator
from typing import TypeVar

from django.db.models import Model, Q, QuerySet
from django.db.models.lookups import In
from django.http import Http404

from apps.corpus.expressions import OnlyLabel
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.projects.prepared import Prepared

Row = TypeVar("Row", bound=Model)


def in_chunks(rows: QuerySet[Row], size: int = 500) -> Iterator[list[Row]]:
    """By key ranges, so that no cursor stays open while the caller writes."""
    chunk = list(rows.order_by("pk")[:size])
    while chunk:
        yield chunk
        chunk = list(rows.filter(pk__gt=chunk[-1].pk).order_by("pk")[:size])


_item = Prepared(lambda project, pk: Item.objects.filter(project=project, pk=pk))


def item_or_404(project: Project, item_id: int) -> Item:
    if item := _item.first(project.pk, item_id):
        return item
    raise Http404


def state_counts(project: Project) -> Counter[str]:
    """One count for each state: SQLite counts a range of an index several times quicker than it groups."""
    items = Item.objects.filter(project=project)
    return +Counter({state: items.filter(state=state).count() for state in Item.State.values})


def source_counts(project: Project, finals: int) -> Counter[str]:
    """Of the project's `finals`, which are as many as its final items. The likeliest source is left to subtraction."""
    rows = Final.objects.filter(project=project)
    latest = rows.order_by("at").values_list("source", flat=True).last()
    counts = Counter({source: rows.filter(source=source).count() for source in Final.Source.values if source != latest})
    if latest:
        counts[latest] = finals - counts.total()
    return +counts


def _set_apart(project: Project) -> Q:
    # Whole answers are compared: SQLite would read a label such as "1" or "null" at a JSON key as a number or a null.
    condition = Q(pk__in=[])
    for name in project.set_apart_labels:
        condition |= Q(answer={"label": name})
    return condition


def set_apart_finals(project: Project) -> QuerySet[Final]:
    # Naming every source leads the database through `final_tally` to the label.
    finals = Final.objects.filter(project=project, source__in=Final.Source.values)
    return finals.filter(In(OnlyLabel("answer"), project.set_apart_labels))


def usable_finals(project: Project) -> QuerySet[Final]:
    return Final.objects.filter(project=project).exclude(_set_apart(project))
