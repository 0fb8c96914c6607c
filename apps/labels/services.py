"""Renaming and merging labels. The label changes at once, and stored answers follow in `rewriting`."""

from typing import Any

from django.db import transaction
from django.db.models import F
from django.forms import model_to_dict

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.labels import conditions, queries, rewriting
from apps.labels.editing import check_name_is_free, label_of, lock_labels, record, why_fixed
from apps.labels.models import Relabelling
from apps.labels.registries import RELABELLING_HOOKS
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.questions.label_set import LabelSet, check_name
from apps.questions.models import Label, Question

JOB = "relabel"
MOST_ITEMS_WITHOUT_A_JOB = 1000


def rename_label(*, actor: User, project: Project, label_id: int, name: str) -> Relabelling | None:
    """None where the label has this name already."""
    with transaction.atomic():
        question = lock_labels(actor, project)
        label, name = label_of(question, label_id), name.strip()
        if name == (old := label.name):
            return None
        if reason := why_fixed(project, label):
            raise Refused(reason)
        check_name(question, name)
        check_name_is_free(LabelSet(question), name, unless_of=label)
        check_nothing_runs(project)
        label.name, label.former_names = name, [each for each in [*label.former_names, old] if each != name]
        label.save(update_fields=["name", "former_names"])
        conditions.rename(project, old, name)
        for hook in RELABELLING_HOOKS:
            hook.rename(project, old, name)
        relabelling = _begin(actor, project, Relabelling.Kind.RENAME, old, name)
    return _rewrite_answers(actor, relabelling)


def check_merge(project: Project, label: Label, into: Label) -> None:
    if label == into:
        raise Refused(f"Choose another label to merge “{label}” into.")
    if reason := why_fixed(project, label):
        raise Refused(reason)
    if into.is_retired and not label.is_retired:
        raise Refused(f"“{into}” is retired. Bring it back first, or merge it into “{label}” instead.")


def merge_labels(*, actor: User, project: Project, label_id: int, into_id: int) -> Relabelling:
    """The other labels keep their keys and colours, since people may be labelling."""
    with transaction.atomic():
        question = lock_labels(actor, project)
        label, into = label_of(question, label_id), label_of(question, into_id)
        check_merge(project, label, into)
        check_nothing_runs(project)
        before: dict[str, Any] = {
            "label": model_to_dict(label, exclude=["question"]),
            "names": {each.name: each.pk for each in question.label_list},
            **conditions.rename(project, label.name, into.name),
        }
        for hook in RELABELLING_HOOKS:
            before |= hook.merge(project, label.name, into.name)
        into.former_names = [*into.former_names, *label.former_names, label.name]
        into.save(update_fields=["former_names"])
        label.delete()
        relabelling = _begin(actor, project, Relabelling.Kind.MERGE, label.name, into.name, before=before)
    return _rewrite_answers(actor, relabelling)


def undo_merge(*, actor: User, project: Project, merge: Relabelling) -> Relabelling:
    """Bring the label back, and with it every answer that has not changed since."""
    with transaction.atomic():
        question = lock_labels(actor, project)
        check_nothing_runs(project)
        if merge != (last := queries.last_merge(project)):
            if last and last.pk > merge.pk and not Relabelling.objects.filter(undoes=merge).exists():
                raise Refused(f"Merges are undone latest first. Begin with that of “{last.old}” into “{last.new}”.")
            raise Refused("This is not a merge that still stands. Reload the page.")
        into = label_of(question, merge.before["names"][merge.new])
        _restore_label(question, Label(question=question, **merge.before["label"]), into)
        today = {name: label_of(question, pk).name for name, pk in merge.before["names"].items()}
        conditions.undo_merge(project, merge, today)
        for hook in RELABELLING_HOOKS:
            hook.undo_merge(project, merge, today)
        relabelling = _begin(actor, project, Relabelling.Kind.UNDO, merge.old, into.name, undoes=merge)
    return _rewrite_answers(actor, relabelling)


def finish_relabelling(*, actor: User, project: Project) -> Relabelling | None:
    """Carry on after an interruption."""
    require(actor, project, Role.MANAGER)
    relabelling = queries.unfinished(project)
    return _rewrite_answers(actor, relabelling) if relabelling else None


def _restore_label(question: Question, label: Label, into: Label) -> None:
    is_same = LabelSet(question).is_same
    if is_same(label.name, into.name):
        raise Refused(f"“{into}” now has the merged label's name. Rename it, and then undo the merge.")
    label.former_names = [name for name in label.former_names if not is_same(name, into.name)]
    leaving = [label.name, *label.former_names]
    into.former_names = [name for name in into.former_names if not any(is_same(name, each) for each in leaving)]
    into.save(update_fields=["former_names"])
    if any(each.position == label.position for each in question.label_list):
        Label.objects.filter(question=question, position__gte=label.position).update(position=F("position") + 1)
    label.save(force_insert=True)
    question.forget_labels()


def check_nothing_runs(project: Project, noun: str = "labels") -> None:
    if earlier := queries.unfinished(project):
        raise Refused(f"Answers are still being updated since {earlier.by} {earlier}. Let that finish first.")
    # An import or a training has read the labels, and would go on to store the old name.
    if job := Job.objects.filter(project=project, state__in=ACTIVE).exclude(queue=Queue.PREVIEWS).first():
        raise Refused(f"The job “{job}” uses the {noun} as they are. Wait for it, or cancel it on the overview.")


def _begin(actor: User, project: Project, kind: str, old: str, new: str, **rest: Any) -> Relabelling:
    relabelling = Relabelling.objects.create(
        project=project, question=project.question, by=actor, kind=kind, old=old, new=new, **rest
    )
    project.count_label_change()
    record(actor, project, f"label.{kind}", old=old, new=new, relabelling=relabelling.pk)
    return relabelling


def _rewrite_answers(actor: User, relabelling: Relabelling) -> Relabelling:
    project = relabelling.project
    if Item.objects.filter(project=project, pk__gt=relabelling.reached).count() <= MOST_ITEMS_WITHOUT_A_JOB:
        rewriting.rewrite(relabelling)
    else:
        # On the training queue, so that no training starts while only some answers are rewritten.
        title, arguments = f"Update answers: {relabelling}", {"relabelling": relabelling.pk}
        jobs.start(actor=actor, project=project, name=JOB, title=title, queue=Queue.MODELS, arguments=arguments)
    return relabelling
