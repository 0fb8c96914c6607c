"""Stored replies and what they cost. A job claims a request before it sends it, so that no two jobs pay for one."""

from dataclasses import replace
from datetime import timedelta
from typing import Any, NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import F
from django.utils import timezone

from apps.archiving.scrubbing import ERASED
from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.jobs.recovery import SILENCE
from apps.jobs.running import Run
from apps.prompts.messages import Request, request_for
from apps.prompts.models import Reply, Setup, Usage
from apps.prompts.prompt import digest_of
from apps.prompts.replies import Abstained, Reading, read_reply
from apps.questions.models import Question

# A job that has been cancelled still waits for the replies that it has paid for, and says so more often than this.
_STILL_AWAITED = timedelta(seconds=3)


class Cost(NamedTuple):
    tokens_in: int
    tokens_out: int
    is_estimated: bool = False


def request_of(setup: Setup, question: Question, item: Item) -> tuple[Request, str]:
    """The request, and the digest under which its reply is stored."""
    request = request_for(setup.parsed, question, item)
    if setup.max_tokens:
        request = replace(request, max_tokens=setup.max_tokens)
    return request, digest_of([setup.address, setup.base, request.digest])


def read(reply: Reply, setup: Setup, question: Question, item: Item) -> Reading | Abstained:
    if reply.refusal:
        return Abstained(reply.refusal)
    return read_reply(
        reply.text, setup.parsed, question, item, is_cut_short=reply.is_cut_short, probabilities=reply.probabilities
    )


def find(question: Question, digest: str) -> Reply | None:
    return Reply.objects.filter(project=question.project_id, digest=digest).first()


def is_awaited(reply: Reply) -> bool:
    """Whether the job that claimed it is still there to store it."""
    if reply.awaited_at is None:
        return False
    holder = Job.objects.filter(pk=reply.job_id, attempt=reply.attempt, state=Job.State.RUNNING)
    now = timezone.now()
    return reply.awaited_at > now - _STILL_AWAITED or holder.filter(touched_at__gt=now - SILENCE).exists()


def keep_awaiting(job: Job) -> None:
    Reply.objects.filter(job=job, attempt=job.attempt, awaited_at__isnull=False).update(awaited_at=timezone.now())


def usage_of(job: Job) -> Usage:
    return Usage.objects.filter(job=job).first() or Usage.objects.create(job=job)


@transaction.atomic
def claim(run: Run, question: Question, item: Item, digest: str, *, most: int, replaces: Reply | None) -> Reply | None:
    """Set aside the `most` tokens that the call can cost. None if another job came first."""
    job = run.job
    run.confirm()  # so that nothing is sent after a cancellation, or after opting out
    if replaces and not Reply.objects.filter(pk=replaces.pk, awaited_at=replaces.awaited_at).delete()[0]:
        return None
    reply = Reply(project=job.project, digest=digest, question=question, item=item, job=job, attempt=job.attempt)
    reply.awaited_at = timezone.now()
    try:
        with transaction.atomic():
            reply.save()
    except IntegrityError:
        return None
    Usage.objects.filter(job=job).update(reserved=F("reserved") + most)
    return reply


@transaction.atomic
def settle(reply: Reply, *, released: int, cost: Cost | None, fields: dict[str, Any] | None) -> None:
    """Store what came, even for a job that has been stopped. With no `fields` nothing came, and the claim is given up.

    `released` is what no longer needs to be set aside.
    """
    spent = {"reserved": F("reserved") - released}
    if cost:
        spent |= {"tokens_in": F("tokens_in") + cost.tokens_in, "tokens_out": F("tokens_out") + cost.tokens_out}
        spent |= {"calls": F("calls") + 1, "unreported": F("unreported") + int(cost.is_estimated)}
    Usage.objects.filter(job=reply.job_id).update(**spent)
    row = Reply.objects.filter(pk=reply.pk)
    # A reply may quote a post that was erased while the model ran.
    if fields is None or Item.objects.filter(pk=reply.item_id, text=ERASED).exists():
        row.delete()
    else:
        row.update(awaited_at=None, **fields)
    vars(reply).update(fields or {}, awaited_at=None)
