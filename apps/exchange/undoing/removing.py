"""Deletes what an import added. Call inside a service's transaction."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.adjudication.models import Ruling
from apps.annotation import standing, traits
from apps.annotation.models import Annotation, Exposure, Lease, Retest, Round
from apps.annotation.retests import files as retests
from apps.core.errors import Refused
from apps.corpus.models import OPEN, Final, Item
from apps.exchange.id_ranges import ids_in
from apps.exchange.importing.undo_log import WORK
from apps.exchange.models import FormerValues, ImportedChunk, MarkedItem, Marking
from apps.exchange.undoing import restoring
from apps.gazetteer.models import Entry
from apps.people.models import User
from apps.projects.models import Member, Project, Role
from apps.projects.names import drop_unused_placeholders
from apps.projects.services.people import annotators_of
from apps.questionnaire.services import delete_question
from apps.questions.models import Label
from apps.splits.services import note_removal
from apps.taggers import imported
from apps.taggers.models import FormerPrediction, Prediction, Version

Name = TypeVar("Name")


def lock_items(project: Project, chunks: Sequence[ImportedChunk]) -> None:
    """Lock the annotators and then the items. Serving locks in the same order, so the two cannot deadlock."""
    list(annotators_of(project).select_for_update(no_key=True).order_by("pk").values_list("pk"))
    for chunk in chunks:
        items = Item.objects.select_for_update().filter(pk__in=ids_in(chunk.new_items + chunk.extended))
        list(items.order_by("pk").values_list("pk"))


def remove_chunk(project: Project, chunk: ImportedChunk, *, keep: Collection[int] = ()) -> Counter[str]:
    """Return what was removed and restored, counted from the rows. The items in `keep` are left as they are."""
    touched = ids_in(chunk.new_items + chunk.extended)
    before = _count_rows(touched)
    to_delete = Item.objects.filter(project=project, pk__in=set(ids_in(chunk.new_items)).difference(keep))
    note_removal(project, to_delete)
    to_delete.only("pk").delete()
    ids = set(ids_in(chunk.extended)).difference(keep)
    restored = _restore(project, chunk, standing.lock(project, list(ids))) if ids else Counter[str]()
    chunk.is_undone = True
    chunk.save(update_fields=["is_undone"])
    # Invalidates cached reports, which assume that annotations are only ever added.
    project.count_label_change()
    return before - _count_rows(touched) + restored


def _count_rows(item_ids: list[int]) -> Counter[str]:
    return Counter(
        item=Item.objects.filter(pk__in=item_ids).count(),
        annotation=Annotation.objects.filter(item__in=item_ids, is_current=True).count(),
        final=Final.objects.filter(item__in=item_ids).count(),
        prediction=sum(each.objects.filter(item__in=item_ids).count() for each in (Prediction, FormerPrediction)),
    )


def _restore(project: Project, chunk: ImportedChunk, items: list[Item]) -> Counter[str]:
    counts = restoring.restore_values(chunk, items)
    only_meta = set(ids_in(chunk.only_meta))
    items = [item for item in items if item.pk not in only_meta]
    ids = {item.pk for item in items}
    added = {
        name: WORK[name].objects.filter(item__in=ids, pk__gt=before, pk__lte=after)
        for name, (before, after) in chunk.marks.items()
    }
    answered = set(added["annotation"].values_list("item", "annotator"))
    leases = Lease.objects.filter(item__in=ids).values_list("pk", "item", "annotator")
    Lease.objects.filter(pk__in=[pk for pk, *of in leases if tuple(of) in answered]).update(state=Lease.State.LAPSED)
    for rows in added.values():
        rows.delete()
    retests.restore(ids)
    counts["answers_restored"] += restoring.restore_revisions(answered)
    were_open = ids.intersection(ids_in(chunk.were_open))
    Final.objects.filter(item__in=were_open | ids.intersection(ids_in(chunk.given_final))).delete()
    imported.remove(project, ids.intersection(ids_in(chunk.given_prediction)), chunk.job_id)
    counts["parts_removed"] += restoring.remove_parts(chunk, items)
    counts["texts_removed"] += restoring.remove_texts(project, chunk, items)
    reopened = [item for item in items if item.pk in were_open and item.state not in OPEN]
    mark_seen_by_staff(project, reopened)
    for item in reopened:
        # Or `standing` would keep it closed, as it keeps an item that closed under earlier settings.
        item.state = Item.State.NEW
    standing.refresh(project, items, answers_changed=True)
    return counts


def annotators_on_staff(project: Project) -> QuerySet[Member]:
    """Those who label, and can also see a closed item's answers."""
    members = Member.objects.filter(project=project)
    staff = members.filter(role__in=[Role.MANAGER, Role.ADJUDICATOR]).values("user")
    return members.filter(Q(user__in=staff) | Q(user__is_superuser=True), role=Role.ANNOTATOR)


def mark_seen_by_staff(project: Project, reopened: list[Item]) -> None:
    """Views of a closed item's answers are not recorded, so assume that everyone who could see them did."""
    could_see = annotators_on_staff(project)
    answers = list(Annotation.objects.filter(item__in=reopened).values_list("item", "annotator"))
    seen = {(item, user) for user in could_see.values_list("user", flat=True) for item, by in answers if by != user}
    Exposure.objects.bulk_create((Exposure(item_id=item, user_id=user) for item, user in seen), ignore_conflicts=True)


def remove_leftovers(actor: User, project: Project, chunks: Sequence[ImportedChunk]) -> Counter[str]:
    """Call last. Removes the import's labels, questions, metadata keys and rounds, where nothing else uses them."""
    stored = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    label_ids = {pk for chunk in chunks for pk in chunk.labels}
    added = [label for question in stored.question_list for label in question.label_list if label.pk in label_ids]
    FormerValues.objects.filter(chunk__job=chunks[0].job_id).delete()
    has_set_aside = Exists(MarkedItem.objects.filter(marking=OuterRef("pk")))
    Marking.objects.filter(~has_set_aside, imported_by=chunks[0].job_id).delete()
    kept_labels = _labels_in_use(stored, added)
    Label.objects.filter(pk__in=[label.pk for label in added if label not in kept_labels]).delete()

    keys = {key for chunk in chunks for key in chunk.meta_keys}
    with_meta = Item.objects.filter(project=project).exclude(meta={})
    unused = _unused(keys, with_meta.values_list("meta", flat=True).iterator())
    project.meta_keys = [key for key in stored.meta_keys if key not in unused]
    project.shown_meta = [key for key in stored.shown_meta if key not in unused]
    project.save(update_fields=["meta_keys", "shown_meta"])

    numbers = Item.objects.filter(project=project, round__isnull=False).values("round")
    Round.objects.filter(project=project, started_at=None, is_open=False).exclude(number__in=numbers).delete()
    project.count_label_change()
    removed_traits = traits.undo(project, chunks[0].job_id)
    drop_unused_placeholders()
    questions = {pk for chunk in chunks for pk in chunk.questions}
    removed_questions = _remove_questions(actor, project, questions)
    kept_questions = [question.pk for question in project.question_list if question.pk in questions]
    ImportedChunk.objects.filter(job=chunks[0].job_id).delete()
    # Labels and keys still in use pass to the next import, so that undoing that one removes them.
    if next_chunk := ImportedChunk.objects.filter(project=project, pk__gt=chunks[0].pk).order_by("pk").first():
        next_chunk.labels += [label.pk for label in kept_labels]
        next_chunk.meta_keys += sorted(keys - unused)
        next_chunk.questions += kept_questions
        next_chunk.save(update_fields=["labels", "meta_keys", "questions"])
    labels = {"labels removed": len(added) - len(kept_labels), "labels kept, being in use": len(kept_labels)}
    labels |= {"questions removed": removed_questions, "questions kept, being in use": len(kept_questions)}
    return +Counter(labels | {"metadata keys removed": len(unused), "raters’ traits removed": removed_traits})


def _remove_questions(actor: User, project: Project, ids: set[int]) -> int:
    """The last first, since it may depend on an earlier one. Returns how many."""
    project.forget_questions()
    removed = 0
    for question in [each for each in reversed(project.question_list) if each.pk in ids]:
        with suppress(Refused):  # it has answers, or a question that stays depends on it
            delete_question(actor=actor, project=project, key=question.key, within_job=True)
            removed += 1
    return removed


def _unused(names: set[Name], uses: Iterator[Collection[Name]]) -> set[Name]:
    left = set(names)
    while left and (use := next(uses, None)) is not None:
        left.difference_update(use)
    return left


def _labels_in_use(project: Project, labels: list[Label]) -> list[Label]:
    # A tagger can answer with any label that the project had when it was trained.
    if Version.objects.filter(project=project).exists():
        return labels
    unused = _unused({(label.question_id, label.name) for label in labels}, _uses_of_labels(project))
    return [it for it in labels if (it.question_id, it.name) not in unused or it.description or it.former_names]


def _uses_of_labels(project: Project) -> Iterator[Collection[tuple[int, str]]]:
    """Each label as its question's id and its name."""
    questions = {question.key: question for question in project.question_list}
    conditions = (each for question in questions.values() for each in question.when.items())
    yield [(questions[key].pk, name) for key, names in conditions for name in names]
    kinds = [(question.pk, question.kind) for question in questions.values()]
    places: list[tuple[Any, str]] = [
        (Final, "answer"),
        (Annotation, "answer"),
        (Annotation, "prelabel"),
        (Retest, "answer"),
        (Retest, "prelabel"),
        (Prediction, "answer"),
        (FormerPrediction, "answer"),
        (Ruling, "answer"),
        (Ruling, "replaced"),
        (Lease, "draft"),
        (FormerValues, "final"),
    ]
    for model, field in places:
        rows = model.objects.filter(item__project=project, **{f"{field}__isnull": False})
        for answer in rows.values_list(field, flat=True).iterator():
            yield [(pk, name) for pk, kind in kinds if kind.key in (answer or ()) for name in kind.labels_in(answer)]
    for model in (Prediction, FormerPrediction):
        rows = model.objects.filter(item__project=project, probabilities__isnull=False)
        for pk, shares in rows.values_list("question", "probabilities").iterator():
            yield [(pk, name) for name in shares or ()]
    entered = Entry.objects.filter(project=project).values_list("label", flat=True).distinct()
    yield [(pk, name) for name in entered for pk, _ in kinds]
