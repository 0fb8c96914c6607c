import random

from django.db import transaction
from django.db.models import Exists, Max, OuterRef
from django.utils import timezone

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Lease, Round
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.quality.calibration.queries import untouched

MOST_ITEMS = 500


@transaction.atomic
def start_round(*, actor: User, project: Project, items: int, pauses_other_work: bool = True) -> Round:
    """Draw items that nobody has been served or has seen, and serve them to every annotator."""
    require(actor, project, Role.MANAGER)
    project.require_question()
    Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if current := queries.open_round(project):
        raise Refused(f"Round {current.number} is still open. End it first.")
    if not 1 <= items <= MOST_ITEMS:
        raise Refused(f"A round has 1 to {MOST_ITEMS} items, not {items}.")
    ids = list(untouched(project).order_by("pk").values_list("pk", flat=True))
    if len(ids) < items:
        raise Refused(
            f"Only {counted(len(ids), 'item')} can be drawn: the rest have been served. Ask for fewer, or import more."
        )
    number = 1 + (Round.objects.filter(project=project).aggregate(last=Max("number"))["last"] or 0)
    drawn = [item.pk for item in standing.lock(project, random.Random(f"{project.seed}/{number}").sample(ids, items))]
    # Asked again under the lock, since one may have been served meanwhile.
    untouched(project).filter(pk__in=drawn).update(round=number, in_open_round=True)
    standing.refresh(project, standing.lock(project, drawn))
    audit.record(actor, project, "round.started", round=number, items=items)
    return Round.objects.create(
        project=project,
        number=number,
        pauses_other_work=pauses_other_work,
        guidelines=project.guidelines_revision or None,
        started_at=timezone.now(),
    )


@transaction.atomic
def end_round(*, actor: User, project: Project, number: int) -> None:
    """Its items become final or disputed like any others, or wait in the main run for the readings that they lack."""
    require(actor, project, Role.MANAGER)
    ending = Round.objects.filter(project=project, number=number, is_open=True)
    if not ending.update(is_open=False, ended_at=timezone.now()):
        return
    items = Item.objects.filter(project=project, round=number)
    ids = [item.pk for item in standing.lock(project, list(items.values_list("pk", flat=True)))]
    Lease.objects.filter(item__in=ids, state=Lease.State.HELD).update(state=Lease.State.LAPSED)
    items.update(in_open_round=False)
    items.filter(~Exists(Annotation.objects.filter(item=OuterRef("pk")))).update(round=None)
    standing.refresh(project, standing.lock(project, ids), answers_changed=True)
    audit.record(actor, project, "round.ended", round=number)
