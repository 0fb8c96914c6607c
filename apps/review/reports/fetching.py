"""Quick jobs that someone is watching for: one account's posts, and the server's rules."""

from typing import Any

from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.core.errors import Refused, check_remark
from apps.core.wording import counted
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.jobs.running import Outcome, Run
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import claiming
from apps.review.cases.rules import add_rules
from apps.review.cases.status import GONE
from apps.review.models import Case, Post
from apps.review.reports import queries
from apps.review.reports.connecting import require_server
from apps.review.reports.forgetting import ACCOUNT_JOB
from apps.review.reports.intake import Intake
from apps.review.reports.pulling import Patience

RULES_JOB = "fetch-rules"
NO_POSTS = (
    "The server gave no public post of its own. That does not clear the account: it may be suspended, "
    "block the account that Doubleread reads as, or post only to its followers."
)
_PATIENCE = 5  # seconds


def start_opening(*, actor: User, project: Project, name: str, reason: str, send: bool = True) -> Job:
    """Fetch an account, and open a case about it."""
    claiming.require_moderator(actor, project)
    check_remark(reason, if_empty="Say why you open the case.")
    return _start(actor, project, ACCOUNT_JOB, "Fetch an account", send, {"account": name, "reason": reason})


def start_timeline(*, actor: User, project: Project, case: Case, send: bool = True) -> Job:
    claiming.require_moderator(actor, project)
    return _start(actor, project, ACCOUNT_JOB, "Fetch an account", send, {"case": case.pk})


def start_rules(*, actor: User, project: Project, send: bool = True) -> Job:
    require_review(actor, project, Role.MANAGER)
    return _start(actor, project, RULES_JOB, "Take the server's rules", send, {})


def _start(actor: User, project: Project, name: str, title: str, send: bool, arguments: dict[str, Any]) -> Job:
    require_server(project)
    arguments |= {"by": actor.pk}  # so that nobody is given another's waiting job
    return jobs.start(
        actor=actor, project=project, name=name, title=title, queue=Queue.PREVIEWS, arguments=arguments, send=send
    )


def run_account(run: Run) -> Outcome:
    try:
        outcome = _fetch_account(run)
    except Exception:
        run.write(arguments={})
        raise
    run.write(arguments={})  # a job's row outlives its work, and must not keep a name
    return outcome


def _fetch_account(run: Run) -> Outcome:
    actor, project, given = run.job.actor, run.job.project, run.job.arguments
    claiming.require_moderator(actor, project)
    project.require_not_archived()
    server = require_server(project, Patience(run, _PATIENCE))
    case = Case.objects.filter(project=project, pk=given.get("case")).first()
    if not (case or given.get("account")):
        raise Refused(GONE if "case" in given else "The account's name is not kept. Give it again.")
    profile = server.account(case.account.key if case else given["account"])
    posts = [post for post in server.timeline(profile) if post.row.text or post.row.context]
    intake = Intake(run.job, server)
    intake.save_posts(posts)
    with intake.index.writing():
        held = Post.objects.filter(among("key", [post.row.key for post in posts]), project=project)
        if intake.index.erased_at(profile.name) and not (held.exists() or intake.index.find(profile.name)):
            raise Refused("Nothing was stored: this account was erased here, and has no public post since then.")
        if not (account := intake.index.accounts([profile.name]).get(profile.name)):
            raise Refused("More than one account goes by that name. Give its id.")
        if case and case.account_id != account.pk:
            raise Refused("The server has another account under this name. Its posts were not added to the case.")
        intake.note_id(account, profile)
        case = case or claiming.open_by_hand(actor=actor, project=project, account=account, reason=given["reason"])
        new = held.filter(added_by=run.job).count()
        audit.record(actor, project, "account.fetched", case=case.pk, posts=new)
        run.confirm(result={"case": case.pk, "is_empty": not posts})
    message = f"Fetched its latest {counted(len(posts), 'public post')}, {new:,} new here." if posts else NO_POSTS
    is_dropped = "reason" in given and not queries.is_reason(case, given["reason"])
    return Outcome(f"{message} {queries.REASON_NOT_KEPT}" if is_dropped else message)


def run_rules(run: Run) -> Outcome:
    actor, project = run.job.actor, run.job.project
    require_review(actor, project, Role.MANAGER)
    if not (texts := require_server(project, Patience(run, _PATIENCE)).rules()):
        raise Refused("The server lists no rules, so ours are as they were.")
    added = add_rules(actor=actor, project=project, texts=texts)
    return Outcome(f"The server has {counted(len(texts), 'rule')}. Added {added:,}; the project's own stay.")
