"""The last step of an import: save what belongs to no item, and read back which labels were added."""

from itertools import islice

from django.db import transaction
from django.db.models import Exists, OuterRef

from apps.annotation import traits
from apps.annotation.models import Annotation
from apps.audit import services as audit
from apps.core.wording import counted
from apps.exchange.importing.annotators import Annotators
from apps.exchange.importing.model_names import mark_name
from apps.exchange.importing.reading import Reading
from apps.exchange.importing.spellings import under
from apps.exchange.importing.undo_log import label_ids
from apps.exchange.models import ImportedChunk
from apps.jobs.running import Run
from apps.labels.editing import confirm_order, lock_labels
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.label_set import ORDER_UNCONFIRMED, append_labels, scale_order

TRAITS = "raters whose traits were stored or corrected"
_RATERS_AT_ONCE = 500


def finish(*, actor: User, project: Project, reading: Reading, annotators: Annotators, run: Run | None) -> list[str]:
    """Return sentences for the report."""
    for key, order in reading.orders.items():
        _save_order(actor, project.about(key), order, run)
    for name in reading.new_models:
        mark_name(actor=actor, project=project, name=name, imported_by=run.job if run else None)
    raters = iter(reading.traits.items())
    while some := {annotators.usernames.get(name, name): own for name, own in islice(raters, _RATERS_AT_ONCE)}:
        reading.notes[TRAITS] += _save_traits(actor, project, some, run)
    project.forget_labels()
    if run:  # which may have been resumed
        chunks = ImportedChunk.objects.filter(job=run.job).exclude(labels=[])
        ids = {pk for some_ids in chunks.values_list("labels", flat=True) for pk in some_ids}
    else:
        ids = set(label_ids(project)) - reading.labels_before
    remarks = []
    for question in project.question_list:
        if new := [f"“{label.name}”" for label in question.label_list if label.pk in ids]:
            remarks.append(f"{under(question)}Added {counted(len(new), 'label')}: {', '.join(new)}.")
        if (scale := scale_order(question)) is None:
            remarks.append(under(question) + ORDER_UNCONFIRMED)
        elif question.key in reading.orders:
            remarks.append(f"{under(question)}The scale runs {' < '.join(scale)}.")
    return remarks


@transaction.atomic
def _save_order(actor: User, project: Project, order: list[str], run: Run | None) -> None:
    if run:
        run.confirm()
    question = lock_labels(actor, project)
    had = set(question.label_names)
    if had.difference(order):  # someone has added or renamed a label meanwhile
        return
    # A step of the scale that nobody chose is a label too.
    append_labels(question, order)
    confirm_order(actor=actor, project=project, names=order)
    if run and (added := [label.pk for label in question.label_list if label.name not in had]):
        ImportedChunk.objects.create(project=project, job=run.job, labels=added)


@transaction.atomic
def _save_traits(actor: User, project: Project, given: dict[str, traits.Traits], run: Run | None) -> int:
    """`given` is by username. Return for how many people something changed."""
    if run:
        run.confirm()
    has_answered = Exists(Annotation.objects.filter(project=project, annotator=OuterRef("pk")))
    # The lock keeps a person's removal from passing between this check and the writing.
    people = User.objects.select_for_update(no_key=True).filter(has_answered, username__in=given).order_by("pk")
    ids = people.exclude(kind=User.Kind.REMOVED).values_list("username", "pk")
    wanted = {pk: {name: traits.as_text(value) for name, value in given[username].items()} for username, pk in ids}
    stored = traits.of_people(project, wanted)
    changed = [pk for pk, own in wanted.items() if not own.items() <= stored.get(pk, {}).items()]
    can_be_undone = bool(run and ImportedChunk.objects.filter(job=run.job).exists())
    if run and changed and not can_be_undone:
        ImportedChunk.objects.create(project=project, job=run.job)
    # Unchanged traits are saved too, so that they outlast the undoing of the import that first brought them.
    if saved := wanted if can_be_undone else {pk: wanted[pk] for pk in changed}:
        traits.save(project, saved, run.job if run else None)
        audit.record(actor, project, "traits.imported", raters=len(saved))
    return len(changed)
