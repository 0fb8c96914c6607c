from collections.abc import Collection
from typing import Any

from django.db import transaction
from django.db.models import Case, TextField, Value, When
from django.db.models.functions import Concat
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.jobs import broker, checkpoints
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import stopped_message
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role


@transaction.atomic
def start(
    *, actor: User, project: Project, name: str, title: str, queue: Queue, arguments: dict[str, Any], send: bool = True
) -> Job:
    """The caller has checked the role. With `send` off, it runs the job itself, and no worker ever does."""
    # Recorded even for the only question, since the project may have gained another by the time that the job runs.
    is_about_one = project.focus or len(project.question_list) == 1
    question = project.question.key if is_about_one else ""
    if send:
        # A repeated request, such as a double click, finds its job waiting already.
        for job in Job.objects.filter(project=project, name=name, state=Job.State.QUEUED, is_foreground=False):
            if (job.arguments, job.question) == (arguments, question):
                return job
    job = Job.objects.create(
        project=project,
        actor=actor,
        name=name,
        title=title[:300],
        queue=queue,
        arguments=arguments,
        question=question,
        is_foreground=not send,
    )
    audit.record(actor, project, "job.started", job=job.pk, name=name)
    if send:
        transaction.on_commit(lambda: broker.send(job))
    return job


def cancel(*, actor: User, job: Job) -> None:
    """A running job stops at its next step, and its message says what stays. One that has ended is left as it is."""
    require(actor, job.project, Role.MANAGER)
    this = Job.objects.filter(pk=job.pk)
    with transaction.atomic():
        never_ran = Value("It was cancelled before it started.")
        message = Case(
            When(attempt=0, then=never_ran), default=stopped_message("It was cancelled."), output_field=TextField()
        )
        if cancelled := this.filter(state__in=ACTIVE).update(state=Job.State.CANCELLED, message=message):
            audit.record(actor, job.project, "job.cancelled", job=job.pk)
    # Outside the transaction, since the storage may be slow. A job that was waiting has no run to do this.
    if cancelled and checkpoints.discard(job):
        afresh = Value(" Its checkpoint is deleted, so another try starts from the beginning.")
        this.filter(state=Job.State.CANCELLED).update(message=Concat("message", afresh, output_field=TextField()))
    job.refresh_from_db()


@transaction.atomic
def retry(*, actor: User, job: Job, with_remedy: bool = False, choice: str = "") -> None:
    """`choice` is the id of one of the job's choices. `with_remedy` takes the only one, unless the job asks."""
    require(actor, job.project, Role.MANAGER)
    if with_remedy and not choice:
        if job.asks:
            raise Refused("The job asks a question. Answer it with one of its choices.")
        choice = next(iter(job.choices), "")
    if choice and choice not in job.choices and job.state == Job.State.FAILED:
        raise Refused("That is not one of the job’s choices. It may have been tried again since: see what it says.")
    arguments = job.choices[choice].added_to(job.arguments) if choice in job.choices else job.arguments
    stopped = Job.objects.filter(pk=job.pk, state__in=[Job.State.FAILED, Job.State.CANCELLED])
    if choice:
        stopped = stopped.filter(attempt=job.attempt, remedy__isnull=False)
    if not stopped.update(
        state=Job.State.QUEUED,
        arguments=arguments,
        crashes=0,
        is_foreground=False,
        message="",
        details=[],
        remedy=None,
        touched_at=timezone.now(),
    ):
        job.refresh_from_db()
        raise Refused(
            f"Only a failed or cancelled job can be tried again, and this is {job.get_state_display().lower()}."
        )
    audit.record(actor, job.project, "job.retried", job=job.pk)
    transaction.on_commit(lambda: broker.send(job))


def supersede(*, actor: User, project: Project, names: Collection[str]) -> None:
    """Stop the person's earlier jobs of these names, whose results nobody is waiting for any more."""
    Job.objects.filter(project=project, actor=actor, name__in=names, state__in=ACTIVE).update(
        state=Job.State.CANCELLED, message=""
    )
