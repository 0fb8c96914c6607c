"""Later work that depends on an import, and so forbids undoing it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet

from apps.annotation.models import Lease, Round
from apps.core.registry import Registry
from apps.corpus.models import Item
from apps.exchange.id_ranges import ids_in, overlaps, union
from apps.exchange.importing.undo_log import WORK
from apps.exchange.models import ImportedChunk, MarkedItem
from apps.projects.models import Project

Use = tuple[QuerySet[Any], str]  # rows with an `item` field, and the reason why those items must stay
# What other apps have made from a project's items since a given time.
USES = Registry[Callable[[Project, datetime], Iterable[Use]]]("undoing")
_AUTHOR_AND_VERB = {
    "annotation": ("annotator", "has answered"),
    "flag": ("author", "has flagged"),
    "ruling": ("by", "has ruled on"),
    "comment": ("author", "has commented on"),
    "rework": ("by", "has sent back an answer on"),
    "retest": ("annotator", "has answered"),
}


def obstacles(project: Project, chunks: Sequence[ImportedChunk]) -> Iterator[tuple[int, str]]:
    """Item ids, each with a reason. Several chunks at once are quicker, but work done between them is missed."""
    ranges = union(each for chunk in chunks for each in (*chunk.new_items, *chunk.extended))
    if not ranges:
        return

    later = ImportedChunk.objects.filter(project=project, pk__gt=chunks[0].pk, is_undone=False)
    later = later.exclude(job=chunks[0].job_id).exclude(extended=[])
    for title, extended in later.values_list("job__title", "extended"):
        reason = f"A later import, “{title}”, has added to its items or changed them. Undo that one first."
        shared = [each for each in extended if overlaps(ranges, *each)]
        yield from ((pk, reason) for pk in ids_in(shared) if overlaps(ranges, pk, pk))

    # Other work neither is lost with metadata nor rests on it, unless annotators are shown it.
    shown = set(project.shown_meta)
    unseen = (chunk for chunk in chunks if shown.isdisjoint([*chunk.given_meta, *chunk.corrected_keys]))
    only_meta = union(each for chunk in unseen for each in chunk.only_meta)

    def on_its_items(rows: QuerySet[Any], item: str, *details: str) -> Iterator[Any]:
        within = rows.filter(**{f"{item}__gte": ranges[0][0], f"{item}__lte": ranges[-1][1]})
        found = within.values_list(item, *details).iterator()
        return (row for row in found if overlaps(ranges, row[0], row[0]) and not overlaps(only_meta, row[0], row[0]))

    work = [
        (
            model.objects.filter(pk__gt=max(chunk.marks.get(name, (0, 0))[1] for chunk in chunks if chunk.marks)),
            *_AUTHOR_AND_VERB[name],
        )
        for name, model in WORK.items()
    ]
    drafts = Lease.objects.filter(project=project, state=Lease.State.HELD, draft__isnull=False)
    for rows, author, verb in [*work, (drafts, "annotator", "has begun to answer")]:
        for pk, name in on_its_items(rows, "item", f"{author}__username"):
            yield pk, f"{name} {verb} one of its items, and that work would be lost or lose its basis."

    since = chunks[0].at
    # An item that the import made goes whole, with all that was set aside of it.
    older = union(each for chunk in chunks for each in chunk.extended)
    marked = MarkedItem.objects.filter(marking__project=project, marking__at__gte=since)
    for pk, name in on_its_items(marked, "item", "marking__name"):
        if overlaps(older, pk, pk):
            yield pk, f"“{name}” has been marked as a model since, which changed its items. Undo that marking first."

    rounds = Round.objects.filter(Q(started_at__gte=since) | Q(ended_at__gte=since), project=project)
    in_rounds = Item.objects.filter(project=project, round__in=rounds.values("number"))
    for pk, number in on_its_items(in_rounds, "pk", "round"):
        yield pk, f"Calibration round {number} uses its items."

    for find_uses in USES:
        for rows, reason in find_uses(project, since):
            yield from ((pk, reason) for [pk] in on_its_items(rows, "item"))
