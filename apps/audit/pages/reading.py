"""Events as one reader may see them."""

from collections.abc import Sequence
from dataclasses import dataclass
from string import Formatter
from typing import Any, NamedTuple

from django.urls import reverse

from apps.annotation.models import Exposure
from apps.annotation.services.blindness import would_unblind
from apps.audit.models import Event
from apps.audit.sentences import sentence_for
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.jobs.models import Job, Queue
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.models import Case


class Words(NamedTuple):
    text: str
    url: str = ""


@dataclass(frozen=True)
class Line:
    event: Event
    actor: str
    parts: list[Words]
    item_key: str

    @property
    def sentence(self) -> str:
        return f"{self.actor} {''.join(part.text for part in self.parts)}."


def job_title(job: Job) -> str:
    # A preview's title may quote what someone typed or selected.
    return f"Preview ({job.name})" if job.queue == Queue.PREVIEWS else job.title


def lines(
    reader: User, roles: set[str], project: Project, events: Sequence[Event], *, for_export: bool = False
) -> list[Line]:
    batch = _Batch(reader, roles, project, events, for_export)
    return [batch.line(event) for event in events if batch.may_show(event)]


class _Batch:
    """What a run of events refers to, fetched together."""

    def __init__(
        self, reader: User, roles: set[str], project: Project, events: Sequence[Event], for_export: bool
    ) -> None:
        self.reader, self.roles, self.project, self.for_export = reader, roles, project, for_export

        def named(field: str) -> set[int]:
            return {event.data[field] for event in events if isinstance(event.data.get(field), int)}

        item_ids = {event.item_id for event in events if event.item_id}
        self.items = Item.objects.only("project", "key", "state", "is_gold").in_bulk(item_ids)
        self.jobs = Job.objects.filter(project=project).only("name", "title", "queue").in_bulk(named("job"))
        self.stages = dict(Case.objects.filter(project=project, pk__in=named("case")).values_list("pk", "stage"))
        people = User.objects.filter(pk__in=named("user") | {event.actor_id for event in events})
        self.names = dict(people.values_list("pk", "username"))
        self.blind_items = self._blind_items() if Role.ANNOTATOR in roles else set()

    def _blind_items(self) -> set[int]:
        """A flag, a ruling or a third reading hints at what others answered, and gold must look like any item."""
        items = list(self.items.values())
        seen = Exposure.objects.filter(user=self.reader, item__in=items).values_list("item", flat=True)
        return (would_unblind(self.reader, items) | {item.pk for item in items if item.is_gold}) - set(seen)

    def may_show(self, event: Event) -> bool:
        if event.actor_id == self.reader.pk:
            return True
        awaits_second_review = self.stages.get(event.data.get("case")) == Case.Stage.SECOND
        return event.item_id not in self.blind_items and not (awaits_second_review and Role.MODERATOR in self.roles)

    def line(self, event: Event) -> Line:
        item = self.items.get(event.item_id)
        try:
            parts = self._parts(sentence_for(event), event)
        except (KeyError, TypeError, ValueError):
            # An action without a sentence still shows, with none of its data.
            parts = [Words(f"is recorded for “{event.action.replace('.', ' ').replace('_', ' ')}”")]
            parts += [Words(" on "), self._item(event)] if event.item_id else []
        return Line(event, self.names[event.actor_id], parts, item.key if item else "")

    def _parts(self, sentence: str, event: Event) -> list[Words]:
        parts = []
        for text, field, form, _ in Formatter().parse(sentence):
            parts += [Words(text), *([self._field(event, field, form or "")] if field else [])]
        return parts

    def _field(self, event: Event, field: str, form: str) -> Words:
        if field == "item":
            return self._item(event)
        value = event.data[field]
        if field == "job":
            job = self.jobs.get(value)
            return self._link(f"the job “{job_title(job)}”", "audit-job", value) if job else Words("a job, now removed")
        if field == "case":
            return self._case(value)
        if field == "user":
            return Words(self.names.get(value, "someone"))
        return Words(_in_words(value, form))

    def _item(self, event: Event) -> Words:
        item = self.items.get(event.item_id)
        return self._link(f"item {item.key}", "item", item.pk) if item else Words("an item, now removed")

    def _case(self, number: int) -> Words:
        # A number leads to an account, and undecided or cleared accounts have no export.
        if self.for_export or number not in self.stages:
            return Words("a case")
        return self._link(f"case {number}", "case", number) if Role.MODERATOR in self.roles else Words(f"case {number}")

    def _link(self, text: str, route: str, target: int) -> Words:
        return Words(text, "" if self.for_export else reverse(route, args=[self.project.slug, target]))


def _in_words(value: Any, form: str) -> str:
    if form not in ("", "q"):
        return counted(len(value) if isinstance(value, list) else value, form)
    values = value if isinstance(value, list) else [value]
    return ", ".join(f"“{each}”" if form else str(each) for each in values) or "none"
