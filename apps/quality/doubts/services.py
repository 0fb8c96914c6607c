import math
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from apps.adjudication import services as adjudication
from apps.adjudication.models import Ruling
from apps.annotation.models import Flag
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.models import Final
from apps.corpus.queries import usable_finals
from apps.formats.records import Answer
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.quality.doubts import queries
from apps.quality.doubts.contradiction import contradicts
from apps.quality.models import Doubt, OutOfFold
from apps.questions.label_set import LabelSet
from apps.taggers import catalogue

FOLDS, CONFIDENCE = 5, 0.8
_BATCH = 500


class Answered(NamedTuple):
    final: Final  # as it was when the search began
    answer: Answer
    score: float


class Found(NamedTuple):
    checked: int
    matching: int
    open_doubts: int
    never_given: list[str]  # labels that finals have and the tagger never gave


def require_enough(tagger: str, project: Project, *, texts: int, folds: int) -> None:
    """Each training goes without one fold, and must still have what its tagger needs."""
    learns_from = catalogue.named(tagger).fewest_finals
    if texts < (fewest := max(folds, math.ceil(learns_from * folds / (folds - 1)))):
        raise Refused(
            f"With {folds} folds, the {tagger} tagger needs at least {fewest} finals with different texts, and the "
            f"project has {texts}. Settle {fewest - texts} more, or import items with their labels."
        )


def start_search(
    *, actor: User, project: Project, folds: int = FOLDS, confidence: float = CONFIDENCE, send: bool = True
) -> Job:
    require(actor, project, Role.MANAGER)
    if not 2 <= folds <= 10 or not 0 <= confidence <= 1:
        raise Refused("Choose from 2 to 10 folds, and a confidence from 0 to 1.")
    recipe = queries.recipe(project)
    of = f" of “{project.question.key}”" if project.has_several_questions else ""
    texts = usable_finals(project).values("item__text").distinct()[:1000].count()
    require_enough(recipe["tagger"], project, texts=texts, folds=folds)
    return jobs.start(
        actor=actor,
        project=project,
        name="doubts",
        title=f"Look for doubtful finals{of} with {recipe['tagger']}",
        queue=Queue.MODELS,
        arguments={"recipe": recipe, "folds": folds, "confidence": confidence},
        send=send,
    )


@transaction.atomic
def save_search(
    *, actor: User, project: Project, tagger: str, answered: Sequence[Answered], confidence: float
) -> Found:
    """Replace the last results for the question in focus. A final that someone has confirmed stays confirmed."""
    require(actor, project, Role.MANAGER)
    # Read anew, since labels may have been renamed, and items reopened or erased, while the taggers were trained.
    project = Project.objects.select_for_update(no_key=True).get(pk=project.pk).about(project.question.key)
    question, kind, labels = project.question, project.question.kind, LabelSet(project.question)
    shared = {"project": project, "question": question, "tagger": tagger}
    still_final = set(Final.objects.filter(project=project).values_list("pk", flat=True))
    rows, whole = [], {each.final.pk: each.final.answer for each in answered}
    for final, guess, score in answered:
        settled, answer = (queries.renamed(each, final.item.text, labels) for each in (final.answer, guess))
        if final.pk in still_final and settled and answer:
            rows.append((settled, OutOfFold(item_id=final.pk, answer=answer, score=score, **shared)))
    OutOfFold.objects.filter(question=question).delete()
    OutOfFold.objects.bulk_create([row for _, row in rows], _BATCH)

    given = {label for _, row in rows for label in kind.labels_in(row.answer)}
    earlier = {each.item.pk: each for each in queries.current_doubts(project)}
    doubts = {pk: each.doubt for pk, each in earlier.items() if not each.is_open}
    confirmed = len(doubts)
    for settled, row in rows:
        pk = row.item_id
        if pk not in doubts and row.score >= confidence and contradicts(kind, row.answer, settled, given):
            is_same = pk in earlier and not earlier[pk].is_rest_changed
            raised_at = earlier[pk].doubt.raised_at if is_same else timezone.now()
            doubts[pk] = Doubt(
                item_id=pk, final=whole[pk] | settled, answer=row.answer, score=row.score, raised_at=raised_at, **shared
            )
    Doubt.objects.filter(question=question).delete()
    Doubt.objects.bulk_create(doubts.values(), _BATCH)
    audit.record(actor, project, "doubts.found", tagger=tagger, finals=len(rows), doubts=len(doubts) - confirmed)
    never_given = sorted({label for settled, _ in rows for label in kind.labels_in(settled)} - given)
    return Found(len(rows), sum(settled == row.answer for settled, row in rows), len(doubts) - confirmed, never_given)


@transaction.atomic
def dismiss(*, actor: User, project: Project, item_id: int, revision: int, dismissed: bool = True) -> None:
    """Say that the final is right, or take that back. `revision` is the item's as it was on screen."""
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # a search that is saving would overwrite this
    row = Doubt.objects.filter(pk=_as_listed(project, item_id, revision).doubt.pk)
    if row.filter(dismissed_by__isnull=dismissed).update(dismissed_by=actor if dismissed else None):
        audit.record(actor, project, "doubt.dismissed" if dismissed else "doubt.restored", item_id=item_id)


@transaction.atomic
def accept(*, actor: User, project: Project, item_id: int, revision: int) -> Ruling:
    """Settle the item with the tagger's value for the question in focus. The other values stay, if they still apply."""
    require(actor, project, Role.ADJUDICATOR)
    answer = queries.if_accepted(project, _as_listed(project, item_id, revision))
    # A ruling closes the item's flags, which this list does not show.
    if answer is None or Flag.objects.filter(item=item_id, is_open=True).exists():
        raise Refused("More than this answer needs a decision on this item. Choose “Look again”.")
    return adjudication.rule(
        actor=actor,
        project=project,
        item_id=item_id,
        revision=revision,
        outcome=Ruling.Outcome.SETTLED,
        answer=answer,
        note=f"Took the tagger’s answer to “{project.question.key}”, from the doubtful finals.",
    )


def _as_listed(project: Project, item_id: int, revision: int) -> queries.CurrentDoubt:
    found = queries.current_doubts(project, item_id)
    if not found or found[0].item.revision != revision:
        raise Refused("This item has changed since the list was loaded. Reload to see it as it is now.")
    return found[0]
