"""The list of one person's own answers. It says nothing of an item's state, which would give away others' answers.

An answer to a gold item is listed like any other, and a retest stands in for the reading that it repeats.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django import forms
from django.core.paginator import Paginator
from django.db.models import Exists, F, OuterRef, QuerySet, Subquery, TextField, Value
from django.db.models.functions import Coalesce, Concat
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache

from apps.annotation.models import Annotation, Lease, Retest
from apps.core.db.expressions import OnlyLabel
from apps.core.db.json_conditions import HasLabel
from apps.core.db.searching import text_holds
from apps.corpus import arrangement
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.access import Request, project_view
from apps.projects.forms import offer
from apps.projects.models import Project, Role
from apps.questions import answers

_PER_PAGE = 50


def _own(user: User, project: Project) -> QuerySet[Any]:
    """With the answer as `given` and its time as `given_at`, the latest first."""
    again = Lease.objects.filter(project=project, annotator=user, is_retest=True)
    rows = Annotation.objects.filter(project=project, annotator=user, is_current=True)
    given: dict[str, Any] = {"answer": F("answer"), "at": F("at")}
    if again.exists():
        # The first answer must not be looked up while the second can still be given.
        rows = rows.exclude(item__in=again.filter(state__in=[Lease.State.HELD, Lease.State.SKIPPED]).values("item"))
        was_served = Exists(again.filter(item=OuterRef("item")))
        retest = Retest.objects.filter(was_served, item=OuterRef("item"), annotator=user, is_current=True)
        given = {name: Coalesce(Subquery(retest.order_by("-pk").values(name)[:1]), F(name)) for name in given}
    rows = rows.annotate(given=given["answer"], given_at=given["at"])
    return rows.order_by(F("given_at").desc(nulls_last=True), "-pk")


class Search(forms.Form):
    q = forms.CharField(label="Words", required=False, max_length=300, widget=forms.SearchInput({"data-key": "/"}))
    label = forms.ChoiceField(label="Your label", required=False)

    def __init__(self, project: Project, rows: QuerySet[Any], data: Any) -> None:
        super().__init__(data)
        self.project, self.rows = project, rows
        # Searching by a label that names a candidate would tell which of the untitled responses that is. The whole
        # question is left out, since its other labels may name the candidates of earlier items.
        with_parts = rows.filter(item__parts__isnull=False).values_list("item", flat=True)
        items = Item.objects.filter(pk__in=list(with_parts[:_PER_PAGE]))
        shown = [arrangement.for_reader(project, item, 0) for item in items]
        groups = []
        for question in (each for each in project.question_list if each.kind.has_labels):
            if question.label_names and not any(each.titles(question) for each in shown):
                groups.append((question.key, [(f"{question.key}:{name}", name) for name in question.label_names]))
        choices: list[Any] = groups if project.has_several_questions else [pair for _, each in groups for pair in each]
        offer(self.fields["label"], [("", "Any"), *choices])
        self.has_labels = bool(choices)

    def matches(self) -> QuerySet[Any]:
        """Every word must be in the item's text or in what the person wrote."""
        if not self.is_valid():
            return self.rows.none()
        rows = self.rows
        if self.cleaned_data["label"]:
            key, _, name = self.cleaned_data["label"].partition(":")
            rows = rows.filter(HasLabel("given", self.project.about(key).question, name))
        if words := self.cleaned_data["q"].split():
            texts: list[Any] = [F("item__text")]
            for question in (each for each in self.project.question_list if not each.kind.makes_disputes):
                texts += [Value(" "), OnlyLabel("given", question.key)]
            rows = rows.alias(text=Concat(*texts, output_field=TextField()) if texts[1:] else texts[0])
            rows = rows.filter(*map(text_holds, set(words)))
        return rows


@dataclass(frozen=True)
class Line:
    item: Item
    project: Project  # with the candidates titled as this person saw them
    answer: Answer
    at: datetime | None
    was_served: bool  # and not imported


def _lines(user: User, project: Project, rows: Sequence[tuple[int, Answer, datetime | None]]) -> list[Line]:
    items = Item.objects.filter(project=project).in_bulk([pk for pk, _, _ in rows])
    orders = dict(Lease.objects.filter(item__in=list(items), annotator=user).values_list("item", "shown_order"))
    lines = []
    for pk, answer, at in rows:
        shown = arrangement.for_reader(project, items[pk], user.pk, orders.get(pk))
        masked = shown.mask(answers.current(answer, project)) or {}
        lines.append(Line(items[pk], shown.masked_project, masked, at, was_served=pk in orders))
    return lines


@project_view(Role.ANNOTATOR)
@never_cache
def own_answers(request: Request, project: Project) -> HttpResponse:
    search = Search(project, _own(request.user, project), request.GET)
    rows = search.matches().values_list("item", "given", "given_at")
    page = Paginator(rows, _PER_PAGE).get_page(request.GET.get("page"))
    context = {"search": search, "page": page, "lines": _lines(request.user, project, list(page))}
    return render(request, "annotation/own_answers.html", context)
