"""Makes a stored question match its checked description. Call inside a service's transaction."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from apps.annotation import standing
from apps.annotation.models import Annotation
from apps.corpus.models import Final, Item
from apps.corpus.queries import in_chunks
from apps.projects.models import Project
from apps.questions.models import Label, Question, Scale
from apps.questions.spec import QuestionSpec


def differences(question: Question, spec: QuestionSpec) -> list[str]:
    """The columns that differ, and "labels" if those do."""
    has = {name: getattr(question, name) for name in spec.columns}
    has["labels_from_imports"] = question.kind.has_labels and question.takes_new_labels
    found = [name for name, value in spec.columns.items() if value != has[name]]
    same_labels = len(spec.labels) == len(question.label_list) and all(
        getattr(label, name) == value
        for label, given in zip(question.label_list, spec.labels, strict=True)
        for name, value in given.columns.items()
    )
    return found if same_labels else [*found, "labels"]


def update(question: Question, spec: QuestionSpec, changed: Sequence[str]) -> None:
    columns = [name for name in changed if name != "labels"]
    for name in columns:
        setattr(question, name, spec.columns[name])
    question.save(update_fields=columns)
    if "scale" in changed and spec.scale == Scale.ORDINAL:
        # Nobody has said that the order in which they happen to stand runs from low to high.
        Label.objects.filter(question=question).update(is_placed=False)
        question.forget_labels()
    if "labels" in changed:
        _update_labels(question, spec)


def _update_labels(question: Question, spec: QuestionSpec) -> None:
    stored, names = {label.name: label for label in question.label_list}, [label.name for label in spec.labels]
    Label.objects.filter(pk__in=[stored[name].pk for name in stored.keys() - set(names)]).delete()
    # Adding a label says nothing about an order that nobody had confirmed. Moving one does.
    staying = [name for name in stored if name in names]
    is_placed = all(stored[name].is_placed for name in staying) or staying != [n for n in names if n in stored]
    # Existing positions are reused, gaps included, so that labels which stay in place keep their keys.
    places = [label.position for label in question.label_list]
    after = max(places, default=-1) + 1
    places += range(after, after + len(names))
    for position, given in zip(places, spec.labels, strict=False):
        label = stored.get(given.name) or Label(question=question)
        for name, value in given.columns.items():
            setattr(label, name, value)
        label.position, label.is_placed = position, is_placed
        label.save()
    question.forget_labels()


def refresh_items(project: Project, question: Question) -> tuple[int, int]:
    """After a question has been retired, brought back or given another condition. It may run again.

    Returns how many items have become final, and how many are no longer. Call outside a transaction.
    """
    stale = Q(state__in=(Item.State.DISPUTE, Item.State.PARTIAL))
    if not question.is_retired:
        automatic = Q(final__source__in=(Final.Source.UNANIMOUS, Final.Source.SINGLE))
        stale |= automatic & ~Q(final__answer__has_key=question.key)
    answered = Annotation.objects.counted().filter(item=OuterRef("pk"), answer__has_key=question.key)
    settled = unsettled = 0
    for chunk in in_chunks(Item.objects.filter(stale, Exists(answered), project=project).only("pk")):
        with transaction.atomic():
            items = standing.lock(project, [item.pk for item in chunk])
            were_final = {item.pk for item in items if item.state == Item.State.FINAL}
            standing.refresh(project, items)
        are_final = {item.pk for item in items if item.state == Item.State.FINAL}
        settled, unsettled = settled + len(are_final - were_final), unsettled + len(were_final - are_final)
    return settled, unsettled
