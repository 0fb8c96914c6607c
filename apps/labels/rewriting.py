"""Rewrites stored answers after a rename or a merge, a chunk of items at a time.

Each chunk locks its items and advances `Relabelling.reached` in one transaction, so a run can stop anywhere. Whoever
saves an answer locks the item before reading the labels, so that answer either has the new name or is found here.
"""

from collections.abc import Sequence

from django.db import transaction

from apps.corpus.models import Item
from apps.jobs.running import Outcome, Progress, Run
from apps.labels.models import Original, Relabelling
from apps.labels.registries import RELABELLING_HOOKS, AnswerColumn, answer_columns
from apps.projects.models import Project
from apps.questions.models import Label, Question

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
    items = list(waiting.select_for_update(no_key=True)[:ITEMS_PER_TRANSACTION])
    question = next(each for each in project.question_list if each.pk == relabelling.question_id)
    ids, touched = [item.pk for item in items], set[int]()
    names = _current_names(relabelling.undoes) if relabelling.undoes else {}
    for column in answer_columns():
        if relabelling.undoes:
            changed = _restore(question, relabelling.undoes, column, ids, names)
        else:
            changed = _replace(question, relabelling, column, ids)
        touched.update(changed if column.decides_state else ())
    for hook in RELABELLING_HOOKS if touched else ():
        is_rename = relabelling.kind == Relabelling.Kind.RENAME
        hook.items_rewritten(project, [item for item in items if item.pk in touched], is_rename=is_rename)
    if touched or not ids:
        project.count_label_change()
    if not ids:
        whole = Project.objects.get(pk=project.pk)
        for hook in RELABELLING_HOOKS:
            hook.finish(relabelling.by, whole)
        project.refresh_from_db()
    relabelling.reached, relabelling.is_finished = max(ids, default=relabelling.reached), not ids
    relabelling.save(update_fields=["reached", "is_finished"])
    return len(ids)


def _replace(question: Question, relabelling: Relabelling, column: AnswerColumn, item_ids: Sequence[int]) -> set[int]:
    found = list(column.with_label(question, relabelling.old, column.rows(item__in=item_ids)))
    if relabelling.kind == Relabelling.Kind.MERGE:
        Original.objects.bulk_create(
            Original(
                merge=relabelling,
                item_id=item,
                place=column.name,
                row=row,
                stamp=stamp,
                value=column.part(question, value),
            )
            for row, item, value, stamp in found
        )
    column.write({each.row: column.renamed(question, each.value, {relabelling.old: relabelling.new}) for each in found})
    return {each.item for each in found}


def _current_names(merge: Relabelling) -> dict[str, str]:
    """Maps each label's name at the time of the merge to its current one. Any later merge has been undone."""
    today = dict(Label.objects.filter(question=merge.question_id).values_list("pk", "name"))
    return {name: today[pk] for name, pk in merge.before["names"].items()}


def _restore(
    question: Question, merge: Relabelling, column: AnswerColumn, item_ids: Sequence[int], names: dict[str, str]
) -> set[int]:
    originals = list(Original.objects.filter(merge=merge, place=column.name, item__in=item_ids))
    stored = {each.row: each for each in column.read(column.rows(pk__in=[each.row for each in originals]))}
    merged = {**names, merge.old: names[merge.new]}
    unchanged = [
        each
        for each in originals
        if (now := stored.get(each.row))
        and now.stamp == each.stamp
        and column.part(question, now.value) == column.part(question, column.renamed(question, each.value, merged))
    ]
    parts = {each.row: column.part(question, column.renamed(question, each.value, names)) for each in unchanged}
    column.write({row: column.with_part(stored[row].value, part) for row, part in parts.items()})
    return {each.item_id for each in unchanged}
