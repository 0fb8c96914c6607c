"""Pulling reports from the operator's server, when someone asks or on a schedule."""

from collections import Counter
from datetime import timedelta
from functools import partial
from time import sleep

from django.db import DatabaseError, transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.jobs import outages
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import JobRefused, Outcome, Run
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.context.fetching import MOST_POSTS, fetch_context
from apps.review.follow_through.reading import read_state
from apps.review.models import Case, Connection, Post, PostContext, Report
from apps.review.reports import intake
from apps.review.reports.connecting import require_server
from apps.review.reports.intake import Intake
from apps.review.servers.server import Server, ServerError

JOB = "pull-reports"
_TITLE = "Pull reports"
_MALFORMED_SHOWN = 10
# Seconds of waiting for the server, in all. A worker gives up sooner, since imports queue behind it.
_PATIENCE, _PATIENCE_OF_WORKER = 180, 30


class Patience:
    """A job's `Wait`. The job can be cancelled meanwhile."""

    def __init__(self, run: Run, seconds: float) -> None:
        self.run, self.left = run, seconds

    def __call__(self, seconds: float) -> None:
        if seconds > self.left:
            raise TimeoutError
        self.left -= seconds
        while seconds > 0:
            self.run.progress(0, 0, "Waiting for the server")
            sleep(min(seconds, 1))
            seconds -= 1


def start_pull(*, actor: User, project: Project, send: bool = True) -> Job:
    require_review(actor, project, Role.MANAGER, Role.MODERATOR)
    require_server(project)
    return jobs.start(actor=actor, project=project, name=JOB, title=_TITLE, queue=Queue.FILES, arguments={}, send=send)


def start_due_pulls(*, send: bool = True) -> list[Job]:
    """For a worker's housekeeping. Each replaces the project's last scheduled one in the list of jobs."""
    scheduled = Connection.objects.filter(is_on=True, every_minutes__gt=0, project__is_archived=False)
    started, now = [], timezone.now()
    for connection in scheduled.filter(project__is_being_deleted=False).select_related("project"):
        project, last = connection.project, connection.started_at
        pulls = Job.objects.filter(project=project, name=JOB)
        if (last and now - last < timedelta(minutes=connection.every_minutes)) or pulls.filter(state__in=ACTIVE):
            continue
        with transaction.atomic(), audit.unrecorded():
            if scheduled.filter(project=project, started_at=last).update(started_at=now):  # or another worker has
                pulls.filter(arguments__scheduled=True).exclude(state__in=ACTIVE).delete()
                start = partial(jobs.start, actor=system_actor(), project=project, queue=Queue.FILES, send=send)
                started.append(start(name=JOB, title=f"{_TITLE}, on schedule", arguments={"scheduled": True}))
    return started


def run_pull(run: Run) -> Outcome:
    job, project = run.job, run.job.project
    require_review(job.actor, project, Role.MANAGER, Role.MODERATOR)
    project.require_not_archived()
    connection = Connection.objects.filter(project=project)
    connection.update(started_at=timezone.now())
    try:
        patience = Patience(run, _PATIENCE if job.is_foreground else _PATIENCE_OF_WORKER)
        outcome = _pull(run, require_server(project, patience), patience)
    except Exception as error:
        if outages.behind(error):
            raise
        connection.update(failure=str(error) if isinstance(error, Refused) else "It went wrong. The log has more.")
        if isinstance(error, DatabaseError):
            # The database's own words may quote a row, and would reach the log.
            raise Refused(f"The database stopped the pull ({type(error).__name__}). Pull again.") from None
        raise
    return outcome


def _pull(run: Run, server: Server, patience: Patience) -> Outcome:
    project, taken, malformed = run.job.project, Intake(run.job, server), list[str]()
    connection = Connection.objects.filter(project=project, address=server.address)
    # Before the listing, or a report that another pull brings meanwhile would seem to have left the server's.
    unresolved = Report.objects.filter(project=project, host=server.host, is_resolved=False, is_expired=False)
    earlier, read = list(unresolved), 0
    try:
        for page in server.reports(connection.values_list("cursor", flat=True).first() or ""):
            read += len(page.reports)
            run.progress(read, 0, "Reading reports")
            malformed += page.malformed
            taken.take(page.reports)
            connection.update(cursor=page.cursor)
        closed = unresolved.filter(among("key", server.resolved(earlier))).update(is_resolved=True)
    except Refused as refusal:
        kept = f" {_in_words(taken.counts)} The next pull gets the rest." if taken.counts[intake.NEW] else ""
        raise JobRefused(f"{refusal}{kept}", details=malformed[:_MALFORMED_SHOWN]) from None
    unread = f"{counted(len(malformed), 'report')} could not be read: see the server's own pages." if malformed else ""
    connection.update(pulled_at=timezone.now(), failure=unread)
    notes = {note: taken.counts[note] for note in (intake.GREW, intake.ERASED, intake.RESOLVED, intake.AMBIGUOUS)}
    notes["earlier reports that have been resolved on the server"] = closed
    if stopped := read_state(run, server):
        unread = f"{unread} The state of accounts was not read to the end. {stopped}".strip()
    patience.left = 0  # the reports are in, and context can be fetched from a case's page
    notes["reported posts whose context was not fetched; their case's page can ask for it"] = _add_context(run, taken)
    details = [f"{note}: {count:,}" for note, count in notes.items() if count]
    return Outcome(f"{_in_words(taken.counts)} {unread}".strip(), [*details, *malformed[:_MALFORMED_SHOWN]])


def _add_context(run: Run, taken: Intake) -> int:
    """For the first few posts, so that requests are left for the next pull. Return how many posts got none."""
    allowed, missed = MOST_POSTS, 0
    for done, (report, profile) in enumerate(taken.arrived):
        run.progress(done, len(taken.arrived), "Reading the context")
        if not (case := Case.objects.filter(pk=report.case_id).first()):
            continue
        known = PostContext.objects.filter(case=case).values("post")
        posts = list(Post.objects.filter(among("pk", report.posts)).exclude(pk__in=known).order_by("pk"))
        asked, missed = posts[:allowed], missed + len(posts)
        try:
            missed -= fetch_context(actor=run.job.actor, server=taken.server, case=case, posts=asked, profile=profile)
            allowed -= len(asked)
        except ServerError:
            allowed = 0
    return missed


def _in_words(counts: Counter[str]) -> str:
    if not counts[intake.NEW]:
        return "No new report came in."
    ways = (f"{counts[way]:,} {way}" for way in (intake.OPENED, intake.JOINED, intake.WAITING) if counts[way])
    return f"Took in {counted(counts[intake.NEW], 'report')}: {joined(ways)}."
