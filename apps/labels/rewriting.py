"""Bringing stored answers in line with a relabelling, a chunk of items at a time.

Each chunk locks its items and moves the relabelling's mark in one transaction, so a run can stop anywhere. Whoever
saves an answer locks the item before reading the labels, so that answer either has the new name or is found here.
"""

from collections.abc import Sequence

from django.db import transaction

from apps.adjudication import examples
from apps.annotation import standing
from apps.corpus.models import Item
from apps.jobs.running import Outcome, Progress, Run
from apps.labels.models import Original, Relabelling
from apps.labels.places import PLACES, Place, rewritten
from apps.projects.models import Project
from apps.questions.models import Label

ITEMS_PER_TRANSACTION = 250


def run_job(run: Run) -> Outcome:
    rewrite(Relabelling.objects.get(project=run.job.project, pk=run.job.arguments["relabelling"]), run.progress)
    return Outcome("Every stored answer is up to date.")


def rewrite(relabelling: Relabelling, progress: Progress = lambda *step: None) -> None:
    items = Item.objects.filter(project=relabelling.project)
    total, done = items.count(), items.filter(pk__lte=relabelling.reached).count()
    while count := _next_chunk(relabelling.project, relabelling.pk):
        done += count
        progress(done, max(total, done), "Updating items")
    relabelling.refresh_from_db(fields=["reached", "is_finished"])


@transaction.atomic
def _next_chunk(project: Project, relabelling_id: int) -> int:
    relabelling = Relabelling.objects.select_for_update(no_key=True).defer("before").get(pk=relabelling_id)
    if relabelling.is_finished:
        return 0
    waiting = Item.objects.filter(project=project, pk__gt=relabelling.reached).order_by("pk")
    ids = list(waiting.values_list("pk", flat=True)[:ITEMS_PER_TRANSACTION])
    items = standing.lock(project, ids)
    touched: set[int] = set()
    names = _names_today(relabelling.undoes) if relabelling.undoes else {}
    for place in PLACES:
        if relabelling.undoes:
            changed = _restore(relabelling.undoes, place, ids, names)
        else:
            changed = _replace(relabelling, place, ids)
        touched.update(changed if place.bears_on_item else ())
    if touched:
        # A rename changes no answer's meaning, so a ruling that someone is about to send still holds.
        is_rename = relabelling.kind == Relabelling.Kind.RENAME
        standing.refresh(project, [item for item in items if item.pk in touched], answers_changed=not is_rename)
    if touched or not ids:
        project.count_label_change()
    if not ids:
        examples.follow_labels(actor=relabelling.by, project=project)
    relabelling.reached, relabelling.is_finished = max(ids, default=relabelling.reached), not ids
    relabelling.save(update_fields=["reached", "is_finished"])
    return len(ids)


def _replace(relabelling: Relabelling, place: Place, item_ids: Sequence[int]) -> set[int]:
    found = list(place.holding(relabelling.old, item__in=item_ids))
    if relabelling.kind == Relabelling.Kind.MERGE:
        Original.objects.bulk_create(
            Original(merge=relabelling, item_id=item, place=place.name, row=row, stamp=stamp, value=value)
            for row, item, value, stamp in found
        )
    place.write({each.row: rewritten(each.value, {relabelling.old: relabelling.new}) for each in found})
    return {each.item for each in found}


def _names_today(merge: Relabelling) -> dict[str, str]:
    """From each label's name at the time of the merge. Later merges have been undone, so only renames are left."""
    today = dict(Label.objects.filter(question__project=merge.project_id).values_list("pk", "name"))
    return {name: today[pk] for name, pk in merge.before["names"].items()}


def _restore(merge: Relabelling, place: Place, item_ids: Sequence[int], names: dict[str, str]) -> set[int]:
    originals = list(Original.objects.filter(merge=merge, place=place.name, item__in=item_ids))
    stored = {each.row: each for each in place.read(place.rows(pk__in=[each.row for each in originals]))}
    merged = {**names, merge.old: names[merge.new]}
    unchanged = [
        each
        for each in originals
        if (now := stored.get(each.row)) and (now.stamp, now.value) == (each.stamp, rewritten(each.value, merged))
    ]
    place.write({each.row: rewritten(each.value, names) for each in unchanged})
    return {each.item_id for each in unchanged}
