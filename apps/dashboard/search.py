"""The item list's search and filters."""

import heapq
from collections.abc import Iterator
from itertools import groupby, islice
from operator import attrgetter
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from apps.agreement.confusion import items_in_cell
from apps.annotation.models import Flag
from apps.core.db.json_conditions import HasLabel
from apps.core.db.searching import ITEMS, text_holds
from apps.corpus.models import Item
from apps.corpus.queries import finals_with_label, set_apart_finals
from apps.dashboard.readings import GAPS, items_with_gap
from apps.projects.forms import any_of, offer
from apps.projects.models import Project

PAGE_SIZE = 50
_BATCH = PAGE_SIZE + 1  # the extra row tells whether more follow
_MOST_IDS_AT_ONCE = 5000
_FLAGGED, _SET_APART = "flagged", "set-apart"


def _with_ids(items: QuerySet[Item], ids: Iterator[int]) -> Iterator[Item]:
    size = _BATCH
    while batch := list(islice(ids, size)):
        yield from items.filter(pk__in=batch)[:_BATCH]
        size = min(4 * size, _MOST_IDS_AT_ONCE)


def _among(allowed: Iterator[int] | None, ids: Iterator[int]) -> Iterator[int]:
    return ids if allowed is None else filter(set(allowed).__contains__, ids)


class ItemSearch(forms.Form):
    q = forms.CharField(label="Text or id", required=False, max_length=300, widget=forms.SearchInput({"data-key": "/"}))
    state = forms.ChoiceField(required=False)
    label = forms.ChoiceField(label="Final", required=False)
    asked = forms.ChoiceField(label="Answered", required=False)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def __init__(self, project: Project, data: Any) -> None:
        """Labels, cells and gaps are those of the question in focus, or of the only one."""
        self.is_about_several = project.has_several_questions and not project.focus
        self.question = question = None if self.is_about_several or not project.question_list else project.question
        names = question.label_names if question else []
        # A bookmark may hold a label's former name.
        if question and data.get("label") not in names and data.get("label") in question.current_names:
            data = data.copy()
            data["label"] = question.current_names[data["label"]]
        super().__init__(data)
        self.project, self.has_labels = project, question and question.kind.has_labels
        self.cell = frozenset(data.getlist("cell") if question else ())  # of the confusion matrix
        apart = [(_SET_APART, "Set apart")] if any(each.set_apart_labels for each in project.question_list) else []
        gaps = [(gap, title) for gap, (title, _) in GAPS.items()] if question else []
        offer(self.fields["state"], [("", "Any"), *Item.State.choices, (_FLAGGED, "Flagged"), *apart])
        offer(self.fields["label"], any_of(names))
        offer(self.fields["asked"], [("", "Any"), *gaps])

    @property
    def tells_of_readings(self) -> bool:
        """Whether being found says something about an item's readings, even if it is still open."""
        return bool(self.cell or self.data.get("asked"))

    def page(self) -> tuple[list[Item], bool]:
        """The items, and whether more follow."""
        found = list(islice(self._matches(), _BATCH)) if self.is_valid() else []
        return found[:PAGE_SIZE], len(found) > PAGE_SIZE

    def _matches(self) -> Iterator[Item]:
        """Matching items in order of id, found through whichever index leaves the least to read."""
        words, state, label = (self.cleaned_data[name] for name in ("q", "state", "label"))
        after, question = self.cleaned_data["after"] or 0, self.question
        items = Item.objects.filter(project=self.project).select_related("final").order_by("pk")
        if state in Item.State.values:
            items = items.filter(state=state)
        wanted = Q()
        if question and label:
            items, wanted = items.filter(state=Item.State.FINAL), Q(HasLabel("final__answer", question, label))
        ids = self._ids_in(state, after)
        if question and self.cell:
            ids = _among(ids, items_in_cell(question, self.cell, after))
        if question and (gap := self.cleaned_data["asked"]):
            ids = _among(ids, items_with_gap(question, gap, after))
        if ids is not None:
            return _with_ids(items.filter(wanted, Q(key=words) | text_holds(words) if words else Q()), ids)
        if words:
            # Asking for an id or words in one condition would keep the database from using any index.
            named = [item for item in items.filter(wanted, key=words).order_by() if item.pk > after]
            found = ITEMS.matches(items, text_holds(words) & wanted, [words], after=after, size=_BATCH)
            return (item for item, _ in groupby(heapq.merge(named, found, key=attrgetter("pk"))))
        if question and label:
            return _with_ids(items, iter(finals_with_label(question, label, after=after, limit=_BATCH)))
        return iter(items.filter(pk__gt=after)[:_BATCH])

    def _ids_in(self, state: str, after: int) -> Iterator[int] | None:
        """For the two states that are not stored on the item."""
        if state not in (_FLAGGED, _SET_APART):
            return None
        flags = Flag.objects.filter(project=self.project, is_open=True)
        rows = flags if state == _FLAGGED else set_apart_finals(self.project)
        return iter(sorted({pk for pk in rows.values_list("item", flat=True) if pk > after}))
