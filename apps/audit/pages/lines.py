"""Events as lines of the log, as one person may see them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from string import Formatter
from typing import Any, NamedTuple

from django.urls import reverse

from apps.annotation.models import Exposure
from apps.annotation.services.blindness import would_unblind
from apps.audit.models import Event
from apps.audit.sentences import sentence_for
from apps.core.registry import Registry
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.jobs.models import Job, Queue
from apps.people.models import User
from apps.projects.models import Project, Role


class Words(NamedTuple):
    text: str
    url: str = ""
    hides_event: bool = False  # from everyone but its actor, because seeing it would end a blind reading


@dataclass(frozen=True)
class LogLine:
    event: Event
    actor: str
    parts: list[Words]
    item_key: str

    @property
    def sentence(self) -> str:
        return f"{self.actor} {''.join(part.text for part in self.parts)}."


@dataclass(frozen=True)
class Viewer:
    user: User
    roles: set[str]
    project: Project
    is_exporting: bool = False

    def url(self, route: str, target: int) -> str:
        return "" if self.is_exporting else reverse(route, args=[self.project.slug, target])


@dataclass(frozen=True)
class Lookup:
    """Names the rows whose ids stand in one field of events."""

    name: str  # of the field
    fetch: Callable[[Viewer, set[int]], dict[int, Words]]
    if_missing: str
    notices: Mapping[str, str] = field(default_factory=dict)  # by role: which events are hidden from it


def job_title(job: Job) -> str:
    # A preview's title may quote what someone typed or selected.
    return f"Preview ({job.name})" if job.queue == Queue.PREVIEWS else job.title


def _jobs(viewer: Viewer, ids: set[int]) -> dict[int, Words]:
    jobs = Job.objects.filter(project=viewer.project, pk__in=ids).only("name", "title", "queue")
    return {job.pk: Words(f"the job “{job_title(job)}”", viewer.url("audit-job", job.pk)) for job in jobs}


def _users(viewer: Viewer, ids: set[int]) -> dict[int, Words]:
    return {pk: Words(name) for pk, name in User.objects.filter(pk__in=ids).values_list("pk", "username")}


LOOKUPS = Registry[Lookup]("audit")
LOOKUPS.add(Lookup("job", _jobs, if_missing="a job, now removed"))
LOOKUPS.add(Lookup("user", _users, if_missing="someone"))


def lines(viewer: Viewer, events: Sequence[Event]) -> list[LogLine]:
    batch = _Batch(viewer, events)
    return [batch.line(event) for event in events if batch.may_show(event)]


class _Batch:
    """Fetches together everything that some events refer to."""

    def __init__(self, viewer: Viewer, events: Sequence[Event]) -> None:
        def ids(name: str) -> set[int]:
            return {event.data[name] for event in events if isinstance(event.data.get(name), int)}

        self.viewer = viewer
        item_ids = {event.item_id for event in events if event.item_id}
        self.items = Item.objects.only("project", "key", "state", "is_gold").in_bulk(item_ids)
        self.actors = _users(viewer, {event.actor_id for event in events})
        self.found = {lookup.name: lookup.fetch(viewer, ids(lookup.name)) for lookup in LOOKUPS}
        self.if_missing = {lookup.name: Words(lookup.if_missing) for lookup in LOOKUPS}
        self.hidden_items = self._hidden_items() if Role.ANNOTATOR in viewer.roles else set()

    def _hidden_items(self) -> set[int]:
        """A flag, a ruling or a third reading hints at what others answered, and gold must look like any item."""
        user, items = self.viewer.user, list(self.items.values())
        seen = Exposure.objects.filter(user=user, item__in=items).values_list("item", flat=True)
        return (would_unblind(user, items) | {item.pk for item in items if item.is_gold}) - set(seen)

    def may_show(self, event: Event) -> bool:
        if event.actor_id == self.viewer.user.pk:
            return True
        named = (self._looked_up(name, event.data.get(name)) for name in self.found)
        return event.item_id not in self.hidden_items and not any(words.hides_event for words in named)

    def line(self, event: Event) -> LogLine:
        item = self.items.get(event.item_id)
        try:
            parts = self._parts(sentence_for(event), event)
        except (KeyError, TypeError, ValueError):
            # An action without a sentence still shows, with none of its data.
            parts = [Words(f"is recorded for “{event.action.replace('.', ' ').replace('_', ' ')}”")]
            parts += [Words(" on "), self._item(event)] if event.item_id else []
        return LogLine(event, self.actors[event.actor_id].text, parts, item.key if item else "")

    def _parts(self, sentence: str, event: Event) -> list[Words]:
        parts = []
        for text, name, form, _ in Formatter().parse(sentence):
            parts += [Words(text), *([self._field(event, name, form or "")] if name else [])]
        return parts

    def _field(self, event: Event, name: str, form: str) -> Words:
        if name == "item":
            return self._item(event)
        value = event.data[name]
        return self._looked_up(name, value) if name in self.found else Words(_in_words(value, form))

    def _looked_up(self, name: str, value: Any) -> Words:
        return (self.found[name].get(value) if isinstance(value, int) else None) or self.if_missing[name]

    def _item(self, event: Event) -> Words:
        item = self.items.get(event.item_id)
        return Words(f"item {item.key}", self.viewer.url("item", item.pk)) if item else Words("an item, now removed")


def _in_words(value: Any, form: str) -> str:
    if form not in ("", "q"):
        return counted(len(value) if isinstance(value, list) else value, form)
    values = value if isinstance(value, list) else [value]
    return ", ".join(f"“{each}”" if form else str(each) for each in values) or "none"
