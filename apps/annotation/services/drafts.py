"""Unfinished answers. They decide nothing and change with every key, so they stay out of the audit log."""

from collections.abc import Sequence

from django.db import transaction

from apps.annotation.services.leases import expiry, locked_lease
from apps.core.errors import Refused
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.label_set import LabelSet
from apps.questions.steps import Progress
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
    progress: Progress | None = None,
) -> None:
    """With no `answer` and no `progress`, the draft is cleared.

    `decided` has the indexes of the suggestions that were accepted or rejected. A form with several questions has
    those in `progress`.
    """
    lease = locked_lease(actor, project, item_id)
    if lease.submissions != submissions and not attempt.follows(lease.attempt):
        raise Refused("You have answered this item since this page was loaded.")
    cleaned: Answer = {}
    for question in project.question_list:
        if answer and question.key in answer:
            cleaned[question.key] = question.kind.clean_draft(answer[question.key], lease.item.text, LabelSet(question))
            question.kind.check_parts(cleaned[question.key], lease.item.parts)
    rest = {"decided": sorted(set(decided))} if progress is None else {"by_question": progress}
    lease.draft = cleaned | rest if cleaned or progress else None
    # Renew the lease, so that it does not expire during work on a long text.
    lease.expires_at = expiry()
    lease.save(update_fields=["draft", "expires_at"])
