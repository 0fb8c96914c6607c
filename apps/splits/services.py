"""A training's splits. They agree with earlier releases, and the next release will agree with them."""

import copy
import random
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace

from django.db import transaction
from django.db.models import QuerySet

from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks, usable_finals
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.questions.answers import labels_in
from apps.splits import assignment, queries
from apps.splits.assignment import DEV, TEST, TRAIN, SplitItem, SplitOptions, shuffle_key, strata_of, text_digest
from apps.splits.models import Holdout, Removal
from apps.splits.queries import SplitHistory
from apps.splits.removed import ids_among
from apps.taggers.queries import without_final

FEWEST_FINALS = 5  # a tenth of fewer rounds to none
# A quarter of the unlabelled texts, by their hash, is never trained on, so that they can still become test items.
_RESERVED_BELOW = bytes([64])
_ROWS_PER_QUERY = 900
_ALL_TO_TRAIN = SplitOptions(dev_percent=0, test_percent=0)


@dataclass(frozen=True)
class TrainingData:
    finals: list[Final]  # to learn from
    dev: set[str]  # the ids of some among those
    test: list[Final]
    texts: list[str]  # without a final, to learn from
    withheld: int  # finals that are not to be learned from, those of `test` included


def hold_out(job: Job, finals: Sequence[Final], *, group: str = "", most_texts: int = 0, seed: int = 0) -> TrainingData:
    """Split a training's finals as the next release will, and record that. `seed` picks the unlabelled texts."""
    project = job.project
    while True:
        before = queries.latest_ids(project)
        holdout, data = _split(job, finals, group, _unlabelled(project, most_texts, seed))
        with transaction.atomic():
            Project.objects.select_for_update(no_key=True).get(pk=project.pk)
            # If a release or another training came meanwhile, these splits may contradict it, so start again.
            if queries.latest_ids(project) == before:
                Holdout.objects.filter(job=job).delete()
                holdout.save()
                return data


def note_removal(project: Project, items: QuerySet[Item]) -> None:
    """Call before deleting items, so that their texts keep their splits if they are imported again."""
    publication, holdout = queries.latest_ids(project)
    if publication or holdout:
        texts = {key: text_digest(text).hex() for key, text in items.values_list("key", "text")}
        Removal.objects.create(
            project=project, last_publication=publication or 0, last_holdout=holdout or 0, texts=texts
        )


def _unlabelled(project: Project, most: int, seed: int) -> list[Item]:
    ids = list(without_final(project).order_by("pk").values_list("pk", flat=True)) if most else []
    return list(Item.objects.filter(pk__in=random.Random(seed).sample(ids, min(most, len(ids)))).order_by("pk"))


def _entries(project: Project, history: SplitHistory, group: str, others: Iterable[Item]) -> dict[str, SplitItem]:
    """All the project's finals, and the other items that can bind their splits.

    A training may take a sample, or only those that answer its question, but an item has one split for all questions.
    """
    whole, entries = copy.copy(project), {item.key: history.entry(project, item, group) for item in others}
    whole.focus = None
    for chunk in in_chunks(usable_finals(whole).select_related("item"), _ROWS_PER_QUERY):
        for final in chunk:
            entry = entries[final.item.key] = history.entry(project, final.item, group)
            labels = {question.key: labels_in(final.answer, question) for question in project.question_list}
            entry.is_included, entry.labels = True, strata_of(labels)
    known = ids_among([*history.released, *history.learned, *history.training_split]) - entries.keys()
    for item in queries.by_keys(Item.objects.filter(project=project), known):
        entries[item.key] = history.entry(project, item, group)
    for entry in entries.values():
        # What one tagger was tested on, no later one learns from.
        entry.fixed = entry.fixed or (TEST if entry.training_split == TEST else "")
    return entries


def _split(job: Job, finals: Sequence[Final], group: str, unlabelled: Sequence[Item]) -> tuple[Holdout, TrainingData]:
    project, history = job.project, SplitHistory.of(job.project, but=job)
    plan = history.release_plan or SplitOptions()
    plan = replace(plan, group=group or plan.group)
    entries = _entries(project, history, plan.group, [*(final.item for final in finals), *unlabelled])
    blocks = assignment.blocks_of(list(entries.values()))
    is_enough = sum(any(entry.is_included for entry in block) for block in blocks) >= FEWEST_FINALS
    is_enough &= usable_finals(project)[:FEWEST_FINALS].count() == FEWEST_FINALS  # of the training's own question
    assignment.assign_splits(
        blocks,
        plan if is_enough else _ALL_TO_TRAIN,
        kept=[DEV],
        fills_test=False,
        by_all_labels=project.has_several_questions,
    )
    for entry in entries.values():
        entry.split = entry.split or entry.fixed
        if entry.split == TEST and entry.is_learned and not entry.fixed:
            entry.split = TRAIN
    test = {key for key, entry in entries.items() if entry.split == TEST}
    test_texts = {
        entry.text for entry in entries.values() if entry.split == TEST or history.is_among(entry, history.tested)
    }
    learning = [final for final in finals if entries[final.item.key].text not in test_texts]

    near_test = {entry.key for block in blocks if any(each.text in test_texts for each in block) for entry in block}
    allowed = [item for item in unlabelled if item.key not in near_test]
    texts = [item for item in allowed if not _is_reserved(entries[item.key])]
    if not (texts or learning):
        texts = allowed
    dev = {final.item.key for final in learning if entries[final.item.key].split == DEV}
    holdout = Holdout(
        project=project,
        job=job,
        options=asdict(plan),
        finals=[final.item.key for final in learning],
        dev=sorted(dev),
        texts=[item.key for item in texts],
        test=sorted(test),
    )
    scored = [final for final in finals if final.item.key in test]
    return holdout, TrainingData(learning, dev, scored, [item.text for item in texts], len(finals) - len(learning))


def _is_reserved(entry: SplitItem) -> bool:
    return (shuffle_key(0, min(entry.groups)) if entry.groups else entry.text) < _RESERVED_BELOW
