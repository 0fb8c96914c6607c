"""Unfinished answers. They decide nothing and change with every key, so they stay out of the audit log."""

from collections.abc import Sequence

from django.db import transaction

from apps.annotation.services.leases import expiry, locked_lease
from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers
from apps.repeats.attempts import NO_ATTEMPT, Attempt


@transaction.atomic
def keep(
    *,
    actor: User,
    project: Project,
    item_id: int,
    answer: Answer | None,
    submissions: int,
    attempt: Attempt = NO_ATTEMPT,
    decided: Sequence[int] = (),
) -> None:
    """No `answer` clears the draft. `decided` has the indexes of the suggestions that were accepted or rejected."""
    lease = locked_lease(actor, project, item_id)
    if lease.submissions != submissions and not attempt.follows(lease.attempt):
        raise Refused("You have answered this item since this page was loaded.")
    cleaned = answer and answers.clean_whole(answer, lease.item, answers.label_sets(project))
    lease.draft = {**cleaned, "decided": sorted(set(decided))} if cleaned else None
    # Renew the lease, so that it does not expire during work on a long text.
    lease.expires_at = expiry()
    lease.save(update_fields=["draft", "expires_at"])
