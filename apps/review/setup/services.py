from typing import Any

from django.db import transaction

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.projects.presets import Task
from apps.review.access import require_review
from apps.review.data import languages
from apps.review.models import Account, Setup


@transaction.atomic
def change_setup(*, actor: User, project: Project, **changes: Any) -> None:
    """Takes any of Setup's own fields but `rhetoric`."""
    require_review(actor, project, Role.MANAGER)
    before = Setup.lock(project)
    Setup.objects.filter(pk=before.pk).update(**changes)
    if "language" in changes:
        languages.start_check_if_needed(actor, project, has_changed=changes["language"] != before.language)
    audit.record(actor, project, "review.changed", **changes)


@transaction.atomic
def link_rhetoric(*, actor: User, project: Project, rhetoric: Project) -> None:
    require_review(actor, project, Role.MANAGER)
    require(actor, rhetoric, Role.MANAGER)
    if rhetoric.task != Task.RHETORIC:
        raise Refused(f"“{rhetoric}” is not a rhetoric project.")
    Setup.objects.filter(pk=Setup.of(project).pk).update(rhetoric=rhetoric)
    Account.objects.filter(project=project).update(needs_scoring=True)
    audit.record(actor, project, "review.changed", rhetoric=rhetoric.pk)
