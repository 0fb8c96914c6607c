"""A measure that holds while a second review waits.

It can follow “unsure” as well as a two-person measure, so that seeing it on the server does not tell which was chosen.
"""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases.claiming import lock_case, require_moderator
from apps.review.cases.status import describe_status
from apps.review.measures import choices
from apps.review.models import Case, Decision, Interim, Measure, Outcome

DAYS = 3


def options(view: Decision) -> list[Measure]:
    """For a view that waits: those that take one person, can be lifted, and are lighter than it."""
    lighter = choices.offered(view.case.project) if view.outcome == Outcome.UNSURE else choices.lighter_than(view)
    return [each.measure for each in lighter if each.measure and each.measure.lasts and not each.needs_two]


def visible_to(user: User, case: Case) -> Interim | None:
    interims = Interim.objects.filter(case=case).select_related("measure", "decision__author")
    return (interims.filter(decision__author=user) if case.stage == Case.Stage.SECOND else interims).first()


@transaction.atomic
def impose(*, actor: User, project: Project, case_id: int, measure_id: int) -> Interim:
    """Once in a case, so that it cannot be renewed into a long measure that only one person chose."""
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if not (view := Decision.objects.filter(case=case, author=actor, status=Decision.Status.PENDING).first()):
        raise Refused(f"An interim measure holds only while a view of yours waits. {describe_status(actor, case)}")
    if made := Interim.objects.filter(case=case).first():
        if (made.decision, made.measure_id) != (view, measure_id) or not made.is_in_force:
            raise Refused("This case has had its interim measure, and there is only one to a case.")
        return made
    if not (measure := next((each for each in options(view) if each.pk == measure_id), None)):
        raise Refused("Choose a measure that takes one moderator, can be lifted, and is lighter than your view.")
    lapses_on = timezone.localdate() + timedelta(days=DAYS)
    audit.record(actor, project, "interim.imposed", case=case.pk)
    return Interim.objects.create(case=case, decision=view, measure=measure, lapses_on=lapses_on)


@transaction.atomic
def withdraw(*, actor: User, project: Project, case_id: int) -> None:
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if not (interim := Interim.objects.filter(case=case, decision__author=actor).first()):
        raise Refused("You have set no interim measure in this case.")
    if interim.is_in_force:
        interim.ended_at, interim.is_withdrawn = timezone.now(), True
        interim.save()
        audit.record(actor, project, "interim.withdrawn", case=case.pk)
