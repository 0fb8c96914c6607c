"""Checking every stored post again after a project's language has changed. It is slow, so a job does it."""

from django.db import transaction

from apps.core.errors import Refused
from apps.core.language import is_foreign
from apps.core.wording import counted
from apps.corpus.queries import in_chunks
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import Outcome, Run
from apps.people.models import User
from apps.projects.models import Project
from apps.review.models import Account, Post, Setup

JOB = "check-languages"
_POSTS_PER_TRANSACTION = 900


def unfinished_check(project: Project) -> Job | None:
    last = Job.objects.filter(project=project, name=JOB).order_by("pk").last()
    return last if last and last.state != Job.State.DONE else None


def require_checked(project: Project) -> None:
    """No model may read the posts while some are still marked for the former language."""
    if check := unfinished_check(project):
        advice = "Wait for that job to end" if check.is_active else "Save the language again, under Set-up › Data"
        raise Refused(f"The language was changed, and not all posts have been checked against it yet. {advice}.")


def start_check_if_needed(actor: User, project: Project, *, has_changed: bool) -> None:
    """Call in the transaction that saves the language. Saving the same one again restarts a check that stopped."""
    check = unfinished_check(project)
    if not (has_changed or (check and not check.is_active)):
        return
    if not check and not Post.objects.filter(project=project).exists():
        return
    active = Job.objects.filter(project=project, state__in=ACTIVE)
    if job := active.filter(name=JOB).first() or active.filter(queue=Queue.MODELS).first():
        raise Refused(f"Nothing was saved: “{job}” is using the posts. Wait for it or cancel it, then save again.")
    jobs.start(
        actor=actor, project=project, name=JOB, title="Check the posts’ language", queue=Queue.FILES, arguments={}
    )


def run_check(run: Run) -> Outcome:
    project = run.job.project
    language, posts = Setup.of(project).language, Post.objects.filter(project=project)
    done, total = 0, posts.count()
    for chunk in in_chunks(posts.only("account", "text", "languages", "set_aside"), _POSTS_PER_TRANSACTION):
        run.progress(done, total, "Checking posts")
        changed = [post for post in chunk if is_foreign(post.text, post.languages or (), language) != post.set_aside]
        with transaction.atomic():
            Setup.lock(project)
            run.confirm()  # after a cancellation, the language may have changed again
            for was in (True, False):
                posts.filter(pk__in=[post.pk for post in changed if post.set_aside == was]).update(set_aside=not was)
            Account.objects.filter(pk__in={post.account_id for post in changed}).update(needs_scoring=True, score=None)
        done += len(chunk)
    set_aside = posts.filter(set_aside=True).count()
    return Outcome(f"Checked {counted(done, 'post')}. Set aside for being in another language: {set_aside:,}.")
