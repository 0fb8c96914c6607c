"""Saving what the pipeline's jobs produce."""

from collections.abc import Collection, Mapping, Sequence

from django.db import transaction

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.models import Project
from apps.review.data.redacting import redact_models
from apps.review.marks import learning
from apps.review.marks.queries import Lesson
from apps.review.models import Account, AccountModel, Erasure, Group, Setup, TopicModel

_SCORING = "review.scoring"


def erasure_count(project: Project) -> int:
    return Event.objects.filter(project=project, action="account.erased").count()


@transaction.atomic
def add_model(
    *, actor: User, model: TopicModel | AccountModel, erasures_at_start: int, lessons: Collection[Lesson] = ()
) -> None:
    """Number and save a model, which puts it in use."""
    project = model.project
    Setup.lock(project)
    latest = type(model).objects.filter(project=project).order_by("-number").first()
    model.number = latest.number + 1 if latest else 1
    # An erasure during the training found no model to mark yet.
    model.saw_erased = erasure_count(project) != erasures_at_start
    model.save()
    if isinstance(model, AccountModel):
        _forget_scores(project)
        learning.record(model, lessons)
        if model.saw_erased:
            redact_models(project, set(Erasure.objects.filter(project=project).values_list("digest", flat=True)))
    audit.record(actor, project, "review.fitted", model=str(model))


@transaction.atomic
def begin_scoring(*, actor: User, project: Project, model: str) -> None:
    """Drop another model's scores. Checked here, because a rhetoric classifier is retrained in another project."""
    Setup.lock(project)
    if _scoring_model(project) != model:
        _forget_scores(project)
        audit.record(actor, project, _SCORING, model=model)


@transaction.atomic
def take_for_scoring(*, project: Project, model: str, accounts: Sequence[int]) -> None:
    """Call before their posts are read, so that a post that comes meanwhile marks its account again.

    An account with no score is taken up by the next run too, so a stop in between loses nothing.
    """
    Setup.lock(project)
    if _scoring_model(project) != model:
        raise Refused("Another model has taken over meanwhile. Propose again.")
    changed = Account.objects.filter(pk__in=accounts, needs_scoring=True)
    changed.update(needs_scoring=False, score=None, falls_short_of=None)


@transaction.atomic
def save_scores(*, project: Project, scores: Mapping[int, float], threshold: float) -> None:
    """Of the comparison list no score is kept, only who need not be read again for the funnel."""
    Setup.lock(project)
    short = [account for account, score in scores.items() if score < threshold]
    Account.objects.filter(pk__in=short, group=Group.COMPARISON, needs_scoring=False).update(falls_short_of=threshold)
    for account, score in scores.items():
        Account.objects.filter(pk=account, group="", needs_scoring=False).update(score=score)


def _scoring_model(project: Project) -> str | None:
    last = Event.objects.filter(project=project, action=_SCORING).order_by("-pk").first()
    return last.data.get("model") if last else None


def _forget_scores(project: Project) -> None:
    Account.objects.filter(project=project).update(needs_scoring=True, score=None)
