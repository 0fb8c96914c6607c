"""What rests on an import, and so forbids undoing it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet

from apps.annotation.models import Lease, Round
from apps.corpus.models import Final, Item
from apps.exchange.id_runs import ids_in, joined, reaches
from apps.exchange.importing.receipts import WORK
from apps.exchange.models import ImportedChunk
from apps.projects.models import Project
from apps.releases.models import Release

_DEEDS = {
    "annotation": ("annotator", "has answered"),
    "flag": ("author", "has flagged"),
    "ruling": ("by", "has ruled on"),
    "comment": ("author", "has commented on"),
    "rework": ("by", "has sent back an answer on"),
}


class Obstacle(NamedTuple):
    item_id: int
    reason: str


def obstacles(project: Project, chunks: Sequence[ImportedChunk]) -> Iterator[Obstacle]:
    """Exact for one chunk. Several take no more queries, but work done while they were being written is missed."""
    footprint = _Footprint(project, chunks)
    if footprint.runs:
        yield from footprint.later_imports()
        yield from footprint.work()
        yield from footprint.rounds()
        yield from footprint.releases()


class _Footprint:
    def __init__(self, project: Project, chunks: Sequence[ImportedChunk]) -> None:
        self.project, self.chunks = project, chunks
        self.runs = joined(run for chunk in chunks for run in (*chunk.new_items, *chunk.extended))

    def _on_its_items(self, rows: QuerySet[Any], item: str, detail: str) -> Iterator[tuple[int, Any]]:
        within = rows.filter(**{f"{item}__gte": self.runs[0][0], f"{item}__lte": self.runs[-1][1]})
        return (row for row in within.values_list(item, detail).iterator() if reaches(self.runs, row[0], row[0]))

    def later_imports(self) -> Iterator[Obstacle]:
        first = self.chunks[0]
        later = ImportedChunk.objects.filter(project=self.project, pk__gt=first.pk, is_undone=False)
        for title, runs in later.exclude(job=first.job_id).exclude(extended=[]).values_list("job__title", "extended"):
            reason = f"A later import, “{title}”, has added to its items. Undo that one first."
            shared = [run for run in runs if reaches(self.runs, *run)]
            yield from (Obstacle(pk, reason) for pk in ids_in(shared) if reaches(self.runs, pk, pk))

    def work(self) -> Iterator[Obstacle]:
        searches = [
            (model.objects.filter(pk__gt=max(chunk.marks[name][1] for chunk in self.chunks)), *_DEEDS[name])
            for name, model in WORK.items()
        ]
        drafts = Lease.objects.filter(project=self.project, state=Lease.State.HELD, draft__isnull=False)
        for rows, person, deed in [*searches, (drafts, "annotator", "has begun to answer")]:
            for pk, name in self._on_its_items(rows, "item", f"{person}__username"):
                yield Obstacle(pk, f"{name} {deed} one of its items, and that work would be lost or lose its basis.")

    def rounds(self) -> Iterator[Obstacle]:
        since = self.chunks[0].at
        rounds = Round.objects.filter(Q(started_at__gte=since) | Q(ended_at__gte=since), project=self.project)
        items = Item.objects.filter(project=self.project, round__in=rounds.values("number"))
        for pk, number in self._on_its_items(items, "pk", "round"):
            yield Obstacle(pk, f"Calibration round {number} uses its items.")

    def releases(self) -> Iterator[Obstacle]:
        for release in Release.objects.filter(project=self.project, created_at__gte=self.chunks[0].at).only(
            "name", "created_at"
        ):
            finals = Final.objects.filter(project=self.project, at__lte=release.created_at)
            for pk, _ in self._on_its_items(finals, "item", "source"):
                yield Obstacle(pk, f"The release “{release}” was made from its finals. Delete the release first.")
