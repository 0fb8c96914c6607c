"""The item list's search and filters."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from django import forms
from django.db.models import QuerySet

from apps.agreement.report import items_in_cell
from apps.annotation.models import Flag
from apps.corpus.answers import kind_of
from apps.corpus.models import Item
from apps.corpus.queries import in_chunks, set_apart_finals
from apps.corpus.searching import holding
from apps.projects.models import Project

PAGE_SIZE = 50
_BESIDE_AN_ID = 2000
_FLAGGED, _SET_APART = "flagged", "set-apart"


class ItemSearch(forms.Form):
    q = forms.CharField(label="Text or id", required=False, max_length=300, widget=forms.SearchInput({"data-key": "/"}))
    state = forms.ChoiceField(required=False)
    label = forms.ChoiceField(label="Final", required=False)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        self.project = project
        self.cell = frozenset(data.getlist("cell"))  # of the confusion matrix
        apart = [(_SET_APART, "Set apart")] if project.set_apart_labels else []
        choices = {
            "state": [*Item.State.choices, (_FLAGGED, "Flagged"), *apart],
            "label": [(name, name) for name in project.label_names],
        }
        for name, offered in choices.items():
            field = self.fields[name]
            assert isinstance(field, forms.ChoiceField)
            field.choices = [("", "Any"), *offered]

    def page(self) -> tuple[list[Item], bool]:
        """The items, and whether more follow."""
        found = list(islice(self._matches(), PAGE_SIZE + 1)) if self.is_valid() else []
        return found[:PAGE_SIZE], len(found) > PAGE_SIZE

    def _matches(self) -> Iterator[Item]:
        after, label, items = self.cleaned_data["after"] or 0, self.cleaned_data["label"], self._narrowed()
        if self.cell:
            ids = items_in_cell(self.project, self.cell, after)
            batches = iter(lambda: list(islice(ids, PAGE_SIZE + 1)), [])
            chunks: Iterator[list[Item]] = (list(items.filter(pk__in=batch).order_by("pk")) for batch in batches)
        else:
            chunks = in_chunks(items.filter(pk__gt=after), 1000 if label else PAGE_SIZE + 1)
        kind = kind_of(self.project)
        for chunk in chunks:
            yield from (item for item in chunk if not label or label in kind.labels_in(item.final.answer))

    def _narrowed(self) -> QuerySet[Item]:
        project, words, state = self.project, self.cleaned_data["q"], self.cleaned_data["state"]
        items = Item.objects.filter(project=project).select_related("final")
        if words:
            found = items.filter(holding(items, words))
            # Asking for an id or words in one condition would keep the database from using any index.
            if named := list(items.filter(key=words).values_list("pk", flat=True)):
                found = items.filter(
                    pk__in=[*named, *found.order_by("pk").values_list("pk", flat=True)[:_BESIDE_AN_ID]]
                )
            items = found
        if self.cleaned_data["label"]:
            items = items.filter(final__isnull=False)
        if state == _FLAGGED:
            return items.filter(pk__in=Flag.objects.filter(project=project, is_open=True).values("item"))
        if state == _SET_APART:
            return items.filter(pk__in=set_apart_finals(project).values("item"))
        return items.filter(state=state) if state else items
