"""Records what each chunk of an import adds, so that it can be undone. One row stands for hundreds of items."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import connection

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Rework
from apps.corpus.models import OPEN, Item
from apps.exchange.id_ranges import ranges_of
from apps.exchange.models import ImportedChunk
from apps.formats.records import Record
from apps.jobs.models import Job
from apps.jobs.tally import Tally
from apps.projects.models import Project

_ITEMS_PER_ROW = 500
# The tables of people's work on items, by their names in `ImportedChunk.marks`.
WORK: dict[str, Any] = {
    "annotation": Annotation,
    "flag": Flag,
    "ruling": Ruling,
    "comment": Comment,
    "rework": Rework,
}


def _highest_ids() -> dict[str, int]:
    queries = (f"(SELECT max(id) FROM {model._meta.db_table})" for model in WORK.values())
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(queries)}")
        return {name: highest or 0 for name, highest in zip(WORK, cursor.fetchone(), strict=True)}


class UndoLog:
    """Create it in the chunk's transaction, before anything is written."""

    def __init__(self, project: Project, job: Job | None, tally: Tally, *, has_answers: bool) -> None:
        self._project, self._job, self._tally = project, job, tally
        self._added = tally.added.copy()
        self._labels = {label.pk for label in project.question.label_list} if has_answers else None
        self._meta_keys = set(project.meta_keys)
        self._open: set[int] = set()
        self._given_meta: dict[str, list[int]] = {}
        self._marks: dict[str, int] = {}

    def note_stored(self, known: Sequence[tuple[Item, Record]]) -> None:
        """Call after locking the items that already exist, and before changing them."""
        self._marks = _highest_ids() if known and self._job else {}
        self._open = {item.pk for item, _ in known if item.state in OPEN}
        for item, record in known:
            for key in record.meta.keys() - item.meta.keys():
                self._given_meta.setdefault(key, []).append(item.pk)

    def save(self, new_ids: Sequence[int], known: Sequence[tuple[Item, Record]]) -> int:
        """`known` records must hold only what their items lacked. Return how many of those items gained something."""
        extended = {item.pk for item, it in known if it.annotations or it.final or it.prediction or it.comments}
        extended.update(*self._given_meta.values())
        had = self._labels
        labels = [] if had is None else [label.pk for label in self._project.question.label_list if label.pk not in had]
        if self._job is None or not (new_ids or extended or labels):
            return len(extended)
        added = self._tally.added - self._added
        marks = {name: [self._marks.get(name, after), after] for name, after in _highest_ids().items()}
        # Plain texts are written in larger batches than an undo can delete without keeping annotators waiting.
        size = _ITEMS_PER_ROW if added.keys() == {"item"} else len(new_ids) or 1
        first, *others = [new_ids[at : at + size] for at in range(0, len(new_ids), size)] or [[]]
        row = partial(ImportedChunk, project=self._project, job=self._job, marks=marks)
        main = row(
            items=len(first),
            annotations=added["annotation"],
            finals=added["final"],
            predictions=added["prediction"],
            labels=labels,
            meta_keys=[key for key in self._project.meta_keys if key not in self._meta_keys],
            new_items=ranges_of(first),
            extended=ranges_of(extended),
            were_open=ranges_of(extended & self._open),
            given_final=ranges_of(item.pk for item, record in known if record.final),
            given_prediction=ranges_of(item.pk for item, record in known if record.prediction),
            given_meta={key: ranges_of(ids) for key, ids in self._given_meta.items()},
        )
        ImportedChunk.objects.bulk_create([main, *(row(items=len(ids), new_items=ranges_of(ids)) for ids in others)])
        return len(extended)
