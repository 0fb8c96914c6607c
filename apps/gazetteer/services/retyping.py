"""Entries follow their label when it is renamed or merged. Call inside the transaction that changes the label."""

from typing import Any

from django.db.models import Exists, OuterRef, Value
from django.db.models.functions import Replace

from apps.core.db.expressions import among
from apps.gazetteer.models import Change, Entry, State
from apps.projects.models import Project

_WEIGHT = {State.ABSENT.value: 0, State.HARVESTED.value: 1}  # and 2 for whatever a person decided


def retype(project: Project, old: str, new: str) -> dict[str, Any]:
    """Returns what `take_back` needs. Of a name under both types, a person's entry wins, and else the one for `new`."""
    entries = Entry.objects.filter(project=project)
    twins = entries.filter(label=new, head=OuterRef("head"), key=OuterRef("key"), context=OuterRef("context"))
    folded = []
    for entry in entries.filter(Exists(twins), label=old):
        twin = entries.get(label=new, head=entry.head, key=entry.key, context=entry.context)
        state = max(twin.state, entry.state, key=lambda each: _WEIGHT.get(each, 2))
        folded += [(entry.pk, entry.state, State.ABSENT, entry.finals), (twin.pk, twin.state, state, twin.finals)]
        entries.filter(pk=twin.pk).update(state=state, finals=twin.finals + entry.finals)
        # The row stays under the old name, for the sake of its history.
        entries.filter(pk=entry.pk).update(state=State.ABSENT, finals=0)
    alone = entries.filter(~Exists(twins), label=old)
    moved = list(alone.values_list("pk", flat=True))
    alone.update(label=new)
    return {"moved": moved, "folded": folded}


def take_back(project: Project, old: str, retyped: dict[str, Any]) -> None:
    entries = Entry.objects.filter(project=project)
    twins = entries.filter(label=old, head=OuterRef("head"), key=OuterRef("key"), context=OuterRef("context"))
    entries.filter(~Exists(twins), among("pk", retyped["moved"])).update(label=old)
    for pk, before, after, finals in retyped["folded"]:
        entries.filter(pk=pk, state=after).update(state=before, finals=finals)


def retitle(project: Project, old: str, new: str) -> None:
    """A change's title quotes its entries as `Entry.__str__` writes them."""
    for ending in ("”", " near "):
        was, now = f": {old}{ending}", f": {new}{ending}"
        Change.objects.filter(project=project, title__contains=was).update(
            title=Replace("title", Value(was), Value(now))
        )
