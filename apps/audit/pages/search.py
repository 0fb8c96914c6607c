"""The audit log's filters, and reading it in batches, newest first."""

from collections.abc import Iterator
from datetime import UTC, datetime, time
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from apps.audit import sentences
from apps.audit.models import Event
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.forms import offer
from apps.projects.models import Member, Project

_OTHER = "other"


class EventSearch(forms.Form):
    person = forms.ChoiceField(required=False)
    kind = forms.ChoiceField(required=False)
    item = forms.CharField(label="Item id", required=False, max_length=1000)
    since = forms.DateField(label="From", required=False, widget=forms.DateInput({"type": "date"}))
    until = forms.DateField(label="To", required=False, widget=forms.DateInput({"type": "date"}))
    before = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def __init__(self, project: Project, data: Any) -> None:
        super().__init__(data)
        self.project = project
        own = dict(sentences.TASK_SENTENCES).get(project.task, {})
        categories = own | (sentences.ABOUT_ITEMS if project.preset.has_items else {}) | sentences.ABOUT_ANY_PROJECT
        offer(self.fields["person"], [("", "Anyone"), *_people(project)])
        offer(self.fields["kind"], [("", "Any"), *categories, (_OTHER, "Other")])
        self.fields["person"].widget.attrs |= {"data-key": "/", "data-key-title": "Filter"}
        if not project.preset.has_items:
            del self.fields["item"]

    def clean(self) -> None:
        since, until = self.cleaned_data.get("since"), self.cleaned_data.get("until")
        if since and until and until < since:
            self.add_error("until", "The last day is before the first. Swap them.")

    def batches(self, size: int) -> Iterator[list[Event]]:
        events = self._matching().order_by("-at", "-pk")
        before = self.cleaned_data["before"]
        last = Event.objects.filter(project=self.project, pk=before).first() if before else None
        while True:
            # Not as one OR, which would keep the database from seeking to the place in its index.
            rest = events.filter(at__lte=last.at).exclude(at=last.at, pk__gte=last.pk) if last else events
            found = [event for part in self._by_action(rest) for event in part[:size]]
            batch = sorted(found, key=lambda event: (event.at, event.pk), reverse=True)[:size]
            if batch:
                yield batch
            if len(batch) < size:
                return
            last = batch[-1]

    def _by_action(self, events: QuerySet[Event]) -> list[QuerySet[Event]]:
        """One query for each action, because each can use the index. One for them all would scan if they are rare."""
        key, known = self.cleaned_data["kind"], sentences.by_action()
        if key == _OTHER:
            return [events.exclude(action__in=known)]
        return [events.filter(action=action) for action in known if known[action][0] == key] if key else [events]

    def _matching(self) -> QuerySet[Event]:
        given, events = self.cleaned_data, Event.objects.filter(project=self.project)
        if given.get("item"):
            # By the item alone, or SQLite would walk through the project's events for their order.
            item = Item.objects.filter(project=self.project, key=given["item"]).first()
            events = Event.objects.filter(item_id=item.pk) if item else events.none()
        if given["person"]:
            events = events.filter(actor=given["person"])
        if given["since"]:
            events = events.filter(at__gte=datetime.combine(given["since"], time.min, UTC))
        if given["until"]:
            events = events.filter(at__lte=datetime.combine(given["until"], time.max, UTC))
        return events


def _people(project: Project) -> list[tuple[int, str]]:
    """Whoever can or could act here, found without reading every event."""
    changes = Event.objects.filter(project=project, action__in=["invitation.accepted", "roles.changed"])
    former = {data.get("user", actor) for actor, data in changes.values_list("actor", "data")}
    members = Member.objects.filter(project=project).values("user")
    people = User.objects.filter(Q(pk__in=members) | Q(pk__in=former) | Q(is_superuser=True) | Q(kind=User.Kind.SYSTEM))
    return list(people.order_by("username").values_list("pk", "username"))
