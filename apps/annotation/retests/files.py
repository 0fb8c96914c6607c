"""Retests on their way from and to files, in bulk. Call what writes inside a service's transaction."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime

from django.db.models import Exists, OuterRef, Q

from apps.annotation.models import Lease, Retest
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.formats import records as native
from apps.projects.models import Project

Reader = tuple[int, int]  # the ids of an item and of an annotator
Given = Mapping[Reader, Sequence[native.Retest]]
_COLUMNS = ("item", "annotator", "revision", "answer", "prelabel", "guidelines", "seconds", "at")


def by_name(of_items: Q) -> dict[tuple[int, str], list[native.Retest]]:
    """By the item's id and the annotator's username. `of_items` is a condition on the field `item`."""
    found = defaultdict(list)
    rows = Retest.objects.filter(of_items, is_current=True).order_by("item", "pk")
    for item, name, answer, prelabel, guidelines, seconds, at in rows.values_list(
        "item", "annotator__username", *_COLUMNS[3:]
    ):
        found[item, name].append(native.Retest(answer, at and at.isoformat(), prelabel, guidelines, seconds))
    return dict(found)


def _stored(readers: Collection[Reader]) -> dict[Reader, list[Retest]]:
    found = defaultdict(list)
    for each in Retest.objects.filter(among("item", {item for item, _ in readers}), is_current=True).order_by("pk"):
        found[each.item_id, each.annotator_id].append(each)
    return found


def missing(given: Given) -> dict[Reader, list[native.Retest]]:
    """What `store` would add: those beyond the number stored, so that importing a file again adds nothing."""
    stored = _stored([reader for reader, retests in given.items() if retests])
    return {reader: new for reader, retests in given.items() if (new := list(retests[len(stored[reader]) :]))}


def store(project: Project, given: Given, *, replacing: Collection[Reader] = ()) -> int:
    """Save the `missing` ones, and return how many. Each reader has an annotation, and the answers are cleaned.

    `replacing` has the readers whose annotation the file corrects. Its retests then replace theirs too: the new
    annotation may be the very reading that was stored as a retest, which would agree with itself.
    """
    if not (given := {reader: retests for reader, retests in given.items() if retests}):
        return 0
    stored, replacing = _stored(given), set(replacing)
    rows, replaced = [], []
    for reader, retests in given.items():
        had = stored[reader]
        revision = had[0].revision if had else 1
        if had and reader in replacing:
            replaced += [each.pk for each in had]
            had, revision = [], revision + 1
        rows += [
            (*reader, revision, each.answer, each.prelabel, each.guidelines, each.seconds, _time(each.at))
            for each in retests[len(had) :]
        ]
    Retest.objects.filter(among("pk", replaced)).update(is_current=False)
    insert_like(Retest(project=project), _COLUMNS, rows)
    # Someone may be holding the item for a retest, which they have now given.
    given_one = Exists(Retest.objects.filter(item=OuterRef("item"), annotator=OuterRef("annotator")))
    held = Lease.objects.filter(given_one, project=project, state=Lease.State.HELD, is_retest=True)
    held.update(state=Lease.State.ANSWERED, draft=None)
    return len(rows)


def restore(item_ids: Collection[int]) -> None:
    """Call after deleting an import's retests on these items. Those that it replaced count again."""
    later = Retest.objects.filter(
        item=OuterRef("item"), annotator=OuterRef("annotator"), revision__gt=OuterRef("revision")
    )
    Retest.objects.filter(among("item", item_ids), ~Exists(later), is_current=False).update(is_current=True)


def _time(text: str | None) -> datetime | None:
    time = datetime.fromisoformat(text) if text else None
    return time.replace(tzinfo=UTC) if time and not time.tzinfo else time
