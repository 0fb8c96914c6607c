from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeVar

from django.db.models import Count, Model, Q, QuerySet
from django.db.models.lookups import In
from django.http import Http404

from apps.core.db import summaries
from apps.core.db.expressions import OnlyLabel
from apps.core.db.json_conditions import HasLabel
from apps.core.db.prepared import Prepared
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questions.models import Question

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


def _counts(rows: QuerySet[Any], field: str) -> Counter[str]:
    return Counter(dict(rows.values_list(field).annotate(number=Count("*"))))


def state_counts(project: Project) -> Counter[str]:
    if summaries.are_kept():
        return summaries.ITEMS.counts(project.pk, "state")
    return _counts(Item.objects.filter(project=project), "state")


def source_counts(project: Project) -> Counter[str]:
    if summaries.are_kept():
        return summaries.FINALS.counts(project.pk, "source")
    return _counts(Final.objects.filter(project=project), "source")


def free_count(project: Project, turn: Item.Turn) -> int:
    """How many items with this turn could be served to anyone."""
    if summaries.are_kept():
        return summaries.ITEMS.counts(project.pk, "free_turn")[turn]
    return Item.objects.filter(project=project, turn=turn, closed_to="").count()


def set_apart_count(project: Project) -> int:
    apart = {question.key: names for question in project.question_list if (names := question.set_apart_labels)}
    if not apart:
        return 0
    if summaries.are_kept() and apart.keys() == {"label"}:
        counts = summaries.FINALS.counts(project.pk, "only_label")
        return sum(counts[name] for name in apart["label"])
    return set_apart_finals(project).count()


def finals_with_label(question: Question, label: str, *, after: int, limit: int) -> list[int]:
    """The ids of their items, in order."""
    if summaries.are_kept():
        return summaries.finals_with_label(question, label, after=after, limit=limit)
    finals = Final.objects.filter(HasLabel("answer", question, label), project=question.project_id, pk__gt=after)
    return list(finals.order_by("pk").values_list("pk", flat=True)[:limit])


def _set_apart(project: Project) -> Q:
    condition = Q(pk__in=[])
    for question in project.question_list:
        if not (names := question.set_apart_labels):
            continue
        if project.has_several_questions:
            # With `has_key`, so that the condition is false, and not null, where the key is absent.
            condition |= Q(In(OnlyLabel("answer", question.key), names), answer__has_key=question.key)
        else:
            for name in names:
                condition |= Q(answer={question.key: name})
    return condition


def set_apart_finals(project: Project) -> QuerySet[Final]:
    # Naming every source lets the database use the index `final_tally`, where the label follows the source.
    finals = Final.objects.filter(project=project, source__in=Final.Source.values)
    condition = Q(pk__in=[])
    for question in project.question_list:
        condition |= Q(In(OnlyLabel("answer", question.key), question.set_apart_labels))
    return finals.filter(condition)


def answering(project: Project, field: str = "answer") -> Q:
    """For rows whose answer has a value for the question in focus. Any row, if there is no focus."""
    may_lack = project.focus and (project.has_several_questions or not project.focus.kind.makes_disputes)
    return Q((f"{field}__has_key", project.question.key)) if may_lack else Q()


def without_text(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(project=project, text="")


def finals_without_text(project: Project) -> QuerySet[Final]:
    """Those that are not set apart. Analyses can use them, but taggers and releases cannot."""
    finals = Final.objects.filter(answering(project), item__in=without_text(project).values("pk"))
    return finals.exclude(_set_apart(project))


def usable_finals(project: Project) -> QuerySet[Final]:
    """Where a question is in focus, those that answer it."""
    finals = Final.objects.filter(answering(project), project=project).exclude(_set_apart(project))
    return finals.exclude(item__in=without_text(project).values("pk"))
