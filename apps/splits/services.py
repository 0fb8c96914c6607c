"""Drawing a training's splits, which follow the releases so far, and which the next release follows."""

import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks, usable_finals
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.splits import queries
from apps.splits.drawing import DEV, TEST, TRAIN, Entry, Plan, blocks_of, divide, lot, text_digest
from apps.splits.models import Holdout, Removal
from apps.splits.queries import History
from apps.splits.removed import ids_among
from apps.taggers.queries import without_final

FEWEST_FINALS = 5  # a tenth of fewer rounds to none
# Of the texts without a final, one in four is never read, so that a test split can still be drawn by label later.
_UNREAD_BELOW = bytes([64])
_ROWS_PER_QUERY = 900


@dataclass(frozen=True)
class Parts:
    finals: list[Final]  # to learn from
    dev: set[str]  # the ids of some among those
    test: list[Final]
    texts: list[str]  # without a final, to learn from
    withheld: int  # finals that are not to be learned from, those of `test` included


def hold_out(job: Job, finals: Sequence[Final], *, group: str = "", most_texts: int = 0, seed: int = 0) -> Parts:
    """Divide a training's finals as the next release will, and record that. `seed` is of the sample of texts."""
    project = job.project
    while True:
        stamp = queries.stamp(project)
        holdout, parts = _drawn(job, finals, group, _unlabelled(project, most_texts, seed))
        with transaction.atomic():
            Project.objects.select_for_update(no_key=True).get(pk=project.pk)
            # A release that was made meanwhile has drawn without knowing of this training.
            if queries.stamp(project) == stamp:
                Holdout.objects.filter(job=job).delete()
                holdout.save()
                return parts


def note_removal(project: Project, items: QuerySet[Item]) -> None:
    """Call before deleting items, so that their texts keep their splits if they are imported again."""
    publication, holdout = queries.stamp(project)
    if publication or holdout:
        texts = {key: text_digest(text).hex() for key, text in items.values_list("key", "text")}
        Removal.objects.create(
            project=project, last_publication=publication or 0, last_holdout=holdout or 0, texts=texts
        )


def _unlabelled(project: Project, most: int, seed: int) -> list[Item]:
    ids = list(without_final(project).order_by("pk").values_list("pk", flat=True)) if most else []
    return list(Item.objects.filter(pk__in=random.Random(seed).sample(ids, min(most, len(ids)))).order_by("pk"))


def _entries(project: Project, history: History, group: str, others: Iterable[Item]) -> dict[str, Entry]:
    """Of all the project's finals, even if the training takes a sample, and of whatever bears on them."""
    kind, entries = project.question.kind, {item.key: history.entry(project, item, group) for item in others}
    for chunk in in_chunks(usable_finals(project).select_related("item"), _ROWS_PER_QUERY):
        for final in chunk:
            entry = entries[final.item.key] = history.entry(project, final.item, group)
            entry.takes_part, entry.labels = True, kind.labels_in(final.answer)
    known = ids_among([*history.released, *history.learned, *history.drawn]) - entries.keys()
    for item in queries.by_keys(Item.objects.filter(project=project), known):
        entries[item.key] = history.entry(project, item, group)
    for entry in entries.values():
        # What one tagger was tested on, no later one learns from.
        entry.fixed = entry.fixed or (TEST if entry.drawn == TEST else "")
    return entries


def _drawn(job: Job, finals: Sequence[Final], group: str, unlabelled: Sequence[Item]) -> tuple[Holdout, Parts]:
    project, history = job.project, History.of(job.project, but=job)
    plan = history.release_plan or Plan()
    plan = replace(plan, group=group or plan.group)
    entries = _entries(project, history, plan.group, [*(final.item for final in finals), *unlabelled])
    blocks = blocks_of(list(entries.values()))
    is_enough = sum(any(entry.takes_part for entry in block) for block in blocks) >= FEWEST_FINALS
    divide(blocks, plan if is_enough else Plan(dev_percent=0, test_percent=0), kept=[DEV], fills_test=False)
    for entry in entries.values():
        entry.split = entry.split or entry.fixed
        if entry.split == TEST and entry.is_learned and not entry.fixed:
            entry.split = TRAIN
    test = {key for key, entry in entries.items() if entry.split == TEST}
    barred = {
        entry.text for entry in entries.values() if entry.split == TEST or history.is_among(entry, history.tested)
    }
    learning = [final for final in finals if entries[final.item.key].text not in barred]

    near_test = {entry.key for block in blocks if any(each.text in barred for each in block) for entry in block}
    readable = [item for item in unlabelled if item.key not in near_test]
    read = [item for item in readable if not _is_reserved(entries[item.key])]
    if not (read or learning):
        read = readable
    dev = {final.item.key for final in learning if entries[final.item.key].split == DEV}
    holdout = Holdout(
        project=project,
        job=job,
        options=asdict(plan),
        finals=[final.item.key for final in learning],
        dev=sorted(dev),
        texts=[item.key for item in read],
        test=sorted(test),
    )
    scored = [final for final in finals if final.item.key in test]
    return holdout, Parts(learning, dev, scored, [item.text for item in read], len(finals) - len(learning))


def _is_reserved(entry: Entry) -> bool:
    return (lot(0, min(entry.groups)) if entry.groups else entry.text) < _UNREAD_BELOW
