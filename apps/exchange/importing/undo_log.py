"""Records what each chunk of an import adds and changes, to be undone. One row stands for hundreds of items."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

from django.db import connection

from apps.adjudication.models import Comment, Ruling
from apps.annotation.models import Annotation, Flag, Retest, Rework
from apps.core.db.inserting import insert_like
from apps.corpus.models import OPEN
from apps.exchange.id_ranges import ranges_of
from apps.exchange.importing.comparing import Update, notes_on
from apps.exchange.models import FormerValues, ImportedChunk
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
    "retest": Retest,
}
_FORMER = ("item", "meta", "was_gold", "final", "final_source", "final_at")


def label_ids(project: Project) -> list[int]:
    return [label.pk for question in project.question_list for label in question.label_list]


def _highest_ids() -> dict[str, int]:
    queries = (f"(SELECT max(id) FROM {model._meta.db_table})" for model in WORK.values())
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {', '.join(queries)}")
        return {name: highest or 0 for name, highest in zip(WORK, cursor.fetchone(), strict=True)}


def _former_values(update: Update) -> tuple[Any, ...]:
    item, final = update.item, update.final[0] if update.final else None
    meta = {key: item.meta[key] for key in update.corrected}
    return item.pk, meta, item.is_gold, *((final.answer, final.source, final.at) if final else (None, "", None))


def changed_before(job: Job | None) -> Counter[str]:
    """The report's lines on what a resumed job changed in its earlier runs."""
    notes = Counter[str]()
    for each in ImportedChunk.objects.filter(job=job, is_undone=False).values_list("notes", flat=True):
        notes.update(each)
    return notes


class UndoLog:
    """Create it in the chunk's transaction, before anything is written."""

    def __init__(self, project: Project, job: Job | None, tally: Tally, *, has_answers: bool) -> None:
        self._project, self._job, self._tally = project, job, tally
        self.import_number = job.pk if job else 0
        self._added = tally.added.copy()
        self._labels = set(label_ids(project)) if has_answers else None
        self._meta_keys = set(project.meta_keys)
        self._marks: dict[str, int] = {}
        self._changes: dict[str, Any] = {}  # fields of the chunk's row
        self._former: list[tuple[Any, ...]] = []

    def note(self, updates: Sequence[Update]) -> None:
        """Call after locking the items that already exist, and before changing them."""
        if not (updates and self._job):
            return
        self._marks = _highest_ids()
        self._former = [_former_values(update) for update in updates if update.corrected or update.rewrites]
        gained = defaultdict[str, list[int]](list)
        for update in updates:
            for key in update.gained:
                gained[key].append(update.item.pk)
        items = {
            "extended": updates,
            "only_meta": [
                each for each in updates if not (each.changes_state or each.gives_parts or each.record.prediction)
            ],
            "were_open": [each for each in updates if each.changes_state and each.item.state in OPEN],
            "given_text": [each for each in updates if each.gives_text],
            "given_parts": [each for each in updates if each.gives_parts],
            "given_final": [each for each in updates if each.record.final],
            "given_prediction": [each for each in updates if each.record.prediction],
        }
        self._changes = {name: ranges_of(each.item.pk for each in chosen) for name, chosen in items.items()} | {
            "given_meta": {key: ranges_of(ids) for key, ids in gained.items()},
            "corrected_keys": sorted({key for update in updates for key in update.corrected}),
            "notes": notes_on(updates),
        }

    def save(self, new_ids: Sequence[int]) -> None:
        had = self._labels
        labels = [] if had is None else [pk for pk in label_ids(self._project) if pk not in had]
        if self._job is None or not (new_ids or self._changes or labels):
            return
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
            **self._changes,
        )
        ImportedChunk.objects.bulk_create([main, *(row(items=len(ids), new_items=ranges_of(ids)) for ids in others)])
        insert_like(FormerValues(chunk=main), _FORMER, self._former)
