"""The job by which a moderator asks for a case's context."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import Outcome, Run
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.context.fetching import MOST_POSTS, fetch_context
from apps.review.context.forgetting import live_cases
from apps.review.models import Case, Post, PostContext
from apps.review.reports.connecting import require_server
from apps.review.reports.pulling import Patience

JOB = "fetch-context"
_PATIENCE = 5  # seconds of waiting for a server that limits requests
_IS_OVER = "This case is closed, with no measure in force, so its context is not kept."


@transaction.atomic
def start_fetch(*, actor: User, project: Project, case: Case, post_ids: Collection[int]) -> Job:
    """For the profile and these posts. Of more than `MOST_POSTS`, those whose context is oldest or missing."""
    require_review(actor, project, Role.MODERATOR)
    require_server(project)
    if not live_cases(project).filter(pk=case.pk).exists():
        raise Refused(_IS_OVER)
    if job := fetches(case).filter(state__in=ACTIVE).first():
        return job
    own = set(Post.objects.filter(account=case.account_id, pk__in=post_ids).values_list("pk", flat=True))
    fetched = dict(PostContext.objects.filter(case=case).values_list("post", "fetched_at"))
    wanted = sorted(
        (pk for pk in dict.fromkeys(post_ids) if pk in own), key=lambda pk: (pk in fetched, fetched.get(pk))
    )
    arguments = {"case": case.pk, "posts": wanted[:MOST_POSTS], "left": len(wanted[MOST_POSTS:])}
    return jobs.start(
        actor=actor,
        project=project,
        name=JOB,
        title="Fetch a case’s context",
        queue=Queue.PREVIEWS,
        arguments=arguments,
    )


def fetches(case: Case) -> QuerySet[Job]:
    return Job.objects.filter(project=case.project_id, name=JOB, arguments__case=case.pk)


def run_fetch(run: Run) -> Outcome:
    job = run.job
    require_review(job.actor, job.project, Role.MODERATOR)
    server = require_server(job.project, Patience(run, _PATIENCE))
    if not (case := live_cases(job.project).filter(pk=job.arguments["case"]).first()):
        raise Refused(_IS_OVER)
    posts = list(Post.objects.filter(account=case.account_id, pk__in=job.arguments["posts"]))

    def progress(done: int) -> None:
        run.progress(done, len(posts), "Reading the server")

    found = fetch_context(actor=job.actor, server=server, case=case, posts=posts, progress=progress)
    message = f"Fetched the context of {counted(found, 'post')}."
    if missed := len(posts) - found:
        message += f" The server did not find {missed:,}: deleted, or known only from a file."
    if left := job.arguments["left"]:
        message += f" Fetch again for the other {left:,}."
    return Outcome(message)
