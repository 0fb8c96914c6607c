from django.db import transaction

from apps.audit import services as audit
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases.claiming import lock_case, require_moderator
from apps.review.reports import queries


@transaction.atomic
def dismiss_reports(*, actor: User, project: Project, case_id: int, through: int) -> int:
    """Those waiting on the case's decision, up to the last that the page showed. Return how many.

    The case is not touched, so nothing is lifted and no appeal is held up.
    """
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    shown = queries.waiting(project).filter(case=case, pk__lte=through)
    if count := shown.update(is_waiting=False, is_dismissed=True):
        audit.record(actor, project, "reports.dismissed", case=case.pk, reports=count)
    return count
