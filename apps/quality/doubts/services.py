import math
from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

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
    texts = usable_finals(project).values("item__text").distinct()[:1000].count()
    require_enough(recipe["tagger"], project, texts=texts, folds=folds)
    return jobs.start(
        actor=actor,
        project=project,
        name="doubts",
        title=f"Look for doubtful finals with {recipe['tagger']}",
        queue=Queue.MODELS,
        arguments={"recipe": recipe, "folds": folds, "confidence": confidence},
        send=send,
    )


@transaction.atomic
def save_search(
    *, actor: User, project: Project, tagger: str, answered: Sequence[Answered], confidence: float
) -> Found:
    """Replace the last search's results. A final that someone has confirmed stays confirmed."""
    require(actor, project, Role.MANAGER)
    # Read anew, since labels may have been renamed, and items reopened or erased, while the taggers were trained.
    project = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    kind, labels = project.question.kind, LabelSet(project.question)
    still_final = set(Final.objects.filter(project=project).values_list("pk", flat=True))
    rows = []
    for final, guess, score in answered:
        settled, answer = (queries.renamed(each, final.item.text, labels) for each in (final.answer, guess))
        if final.pk in still_final and settled and answer:
            rows.append((settled, OutOfFold(pk=final.pk, project=project, answer=answer, score=score, tagger=tagger)))
    OutOfFold.objects.filter(project=project).delete()
    OutOfFold.objects.bulk_create([row for _, row in rows], _BATCH)

    given = {label for _, row in rows for label in kind.labels_in(row.answer)}
    earlier = {each.doubt.pk: each for each in queries.current_doubts(project)}
    doubts = {pk: each.doubt for pk, each in earlier.items() if not each.is_open}
    confirmed = len(doubts)
    for settled, row in rows:
        if row.pk not in doubts and row.score >= confidence and contradicts(kind, row.answer, settled, given):
            doubts[row.pk] = Doubt(
                pk=row.pk,
                project=project,
                final=settled,
                answer=row.answer,
                score=row.score,
                tagger=tagger,
                raised_at=earlier[row.pk].doubt.raised_at if row.pk in earlier else timezone.now(),
            )
    Doubt.objects.filter(project=project).delete()
    Doubt.objects.bulk_create(doubts.values(), _BATCH)
    audit.record(actor, project, "doubts.found", tagger=tagger, finals=len(rows), doubts=len(doubts) - confirmed)
    never_given = sorted({label for settled, _ in rows for label in kind.labels_in(settled)} - given)
    return Found(len(rows), sum(settled == row.answer for settled, row in rows), len(doubts) - confirmed, never_given)


@transaction.atomic
def dismiss(*, actor: User, project: Project, item_id: int, revision: int, dismissed: bool = True) -> None:
    """Say that the final is right, or take that back. `revision` is the item's as it was on screen."""
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)  # a search that is saving would overwrite this
    row = Doubt.objects.filter(project=project, pk=item_id)
    found = queries.current_doubts(project, row)
    if not found or found[0].item.revision != revision:
        raise Refused("This item has changed since the list was loaded. Reload to see it as it is now.")
    if row.filter(dismissed_by__isnull=dismissed).update(dismissed_by=actor if dismissed else None):
        audit.record(actor, project, "doubt.dismissed" if dismissed else "doubt.restored", item_id=item_id)
