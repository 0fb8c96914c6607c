"""Undoing an import of posts: those that it added go, and those that it mended are as they were.

Erasure and expiry delete a post with its former copies, so there is nothing here from which either could come back.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.core.language import is_foreign
from apps.core.wording import counted, joined
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import Outcome, Run
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.data import importing
from apps.review.data.expiry import drop_topic_samples
from apps.review.data.posts.copies import Copy, changed_parts
from apps.review.data.posts.writing import forget_scores, outdate_open_cases, overwrite
from apps.review.data.writing import ROWS_PER_TRANSACTION
from apps.review.models import (
    Account,
    Appeal,
    Case,
    Decision,
    Follow,
    FormerPost,
    ListEntry,
    Post,
    Proposal,
    Report,
    SampledPost,
    Setup,
)

JOB = "undo-posts"
_STEP = "posts.taken-back"


def latest_imports(project: Project, count: int) -> list[tuple[Job, str]]:
    """Those that can be undone, each with what it did, in words."""
    did_something = Exists(Post.objects.filter(added_by=OuterRef("pk"))) | Exists(
        FormerPost.objects.filter(job=OuterRef("pk"))
    )
    imports = Job.objects.filter(did_something, project=project, name=importing.JOB).order_by("-pk")[:count]
    return [(job, _in_words(_added(job).count(), _mended(job).count())) for job in imports]


def _in_words(added: int, mended: int) -> str:
    return joined(f"{counted(n, 'post')} {done}" for n, done in ((added, "added"), (mended, "mended")) if n)


def effects(job: Job) -> dict[str, int]:
    """What undoing it would do now."""
    kept = _decided_since(job)
    removed, restored = _added(job).exclude(account__in=kept), _mended(job).exclude(post__account__in=kept)
    counts = {"removed": removed.count(), "restored": restored.count()}
    return counts | {"kept": _added(job).count() + _mended(job).count() - sum(counts.values())}


def check_undo(*, actor: User, project: Project, job: Job) -> None:
    """Refuses, with the reason, unless the import can be undone now."""
    require_review(actor, project, Role.MANAGER)
    if (job.project_id, job.name, job.arguments.get("kind")) != (project.pk, importing.JOB, "posts"):
        raise Refused(f"Job {job.pk} is not an import of posts into “{project.slug}”.")
    if Job.objects.filter(pk=job.pk, state__in=ACTIVE).exists():
        raise Refused(f"Import {job.pk} has not ended. Wait for it or cancel it, then undo it.")
    if not (_added(job).exists() or _mended(job).exists()):
        raise Refused(f"Import {job.pk} has nothing to undo: it changed no post that is still held, or is undone.")
    running = Job.objects.filter(project=project, state=Job.State.RUNNING).exclude(queue=Queue.PREVIEWS)
    if other := running.exclude(name=JOB).first():
        raise Refused(f"“{other}” is running, and may be using these posts. Wait for it or cancel it, then undo.")
    _check_is_last(job)


def _check_is_last(job: Job, posts: Collection[int] | None = None) -> None:
    others = FormerPost.objects.filter(job__project=job.project_id).exclude(job=job)
    others = others if posts is None else others.filter(among("post", posts))
    follows_it = Exists(_mended(job).filter(post=OuterRef("post"), pk__lt=OuterRef("pk")))
    if later := others.filter(Q(post__added_by=job) | follows_it).values_list("job", flat=True).order_by("job").last():
        raise Refused(f"Import {later} has since mended posts of import {job.pk}. Undo that one first.")


@transaction.atomic
def start_undo(*, actor: User, project: Project, job: Job, send: bool = True) -> Job:
    require_review(actor, project, Role.MANAGER)
    Setup.lock(project)
    if begun := Job.objects.filter(project=project, name=JOB, state__in=ACTIVE, arguments__import=job.pk).first():
        return begun
    check_undo(actor=actor, project=project, job=job)
    return jobs.start(
        actor=actor,
        project=project,
        name=JOB,
        title=f"Undo import {job.pk} of posts",
        queue=Queue.FILES,
        arguments={"import": job.pk},
        send=send,
    )


def run_undo(run: Run) -> Outcome:
    undo, project = run.job, run.job.project
    require_review(undo.actor, project, Role.MANAGER)
    job = Job.objects.get(project=project, pk=undo.arguments["import"])
    _check_is_last(job)
    posts = [*_mended(job).values_list("post", flat=True), *_added(job).order_by("pk").values_list("pk", flat=True)]
    for done in range(0, len(posts), ROWS_PER_TRANSACTION):
        run.progress(done, len(posts), "Undoing it")
        with transaction.atomic():
            setup = Setup.lock(project)
            run.confirm()
            if Job.objects.filter(pk=job.pk, state__in=ACTIVE).exists():
                raise Refused(f"Import {job.pk} has been started again. Undo it once it has ended.")
            counts: dict[str, Any] = _take_back(job, posts[done : done + ROWS_PER_TRANSACTION], setup.language)
            audit.record(undo.actor, project, _STEP, job=job.pk, undo=undo.pk, **counts)
    # From the audit log, so that a resumed job counts its earlier runs too.
    total = Counter[str]()
    for step in Event.objects.filter(project=project, action=_STEP, data__undo=undo.pk):
        total.update(step.data)
    return _outcome(total)


def _outcome(total: Mapping[str, int]) -> Outcome:
    notes = {
        "posts kept, since a moderator has decided about their account": total["kept"],
        "undecided proposals withdrawn, which rested on these posts": total["withdrawn"],
    }
    removed, restored = f"Removed {counted(total['removed'], 'post')}", total["restored"]
    if restored and total["removed"]:
        message = f"{removed}, and put {restored:,} back as before."
    else:
        message = f"Put {counted(restored, 'post')} back as before." if restored else f"{removed}."
    details = [f"{note}: {count:,}" for note, count in notes.items() if count]
    return Outcome(message, details)


def _added(job: Job) -> QuerySet[Post]:
    return Post.objects.filter(added_by=job)


def _mended(job: Job) -> QuerySet[FormerPost]:
    return FormerPost.objects.filter(job=job)


def _decided_since(job: Job) -> set[int]:
    """Accounts whose posts a moderator may have read as this import left them, and must be able to read so again."""
    decisions = Decision.objects.filter(case__project=job.project_id, at__gte=job.created_at)
    appeals = Appeal.objects.filter(decision__case__project=job.project_id, heard_at__gte=job.created_at)
    return {
        *decisions.values_list("case__account", flat=True),
        *appeals.values_list("decision__case__account", flat=True),
    }


def _take_back(job: Job, posts: list[int], language: str) -> dict[str, int]:
    _check_is_last(job, posts)
    added, mended = _added(job).filter(among("pk", posts)), _mended(job).filter(among("post", posts))
    authors = dict([*added.values_list("pk", "account"), *mended.values_list("post", "post__account")])
    # Locked as deciding locks them, so that no decision comes between the check and the change.
    accounts = Account.objects.select_for_update(no_key=True).filter(among("pk", set(authors.values())))
    changed = set(accounts.order_by("pk").values_list("pk", flat=True)) - _decided_since(job)
    removed = set(added.filter(among("account", changed)).values_list("pk", flat=True))
    restored = list(mended.filter(among("post__account", changed)).select_related("post"))
    reused = Post.objects.filter(among("key", [former.key for former in restored]), project=job.project_id)
    taken = set(reused.values_list("key", flat=True))
    overwrite([_as_before(former, language, taken) for former in restored])
    FormerPost.objects.filter(among("pk", [former.pk for former in restored])).delete()
    Post.objects.filter(among("pk", removed)).only("pk").delete()
    # What is kept has left the import, and its former copies stay for the case's page.
    kept = added.update(added_by=None) + mended.update(job=None)
    withdrawn = _withdraw_proposals(job, changed, removed | {former.post_id for former in restored})
    drop_topic_samples(job.project, removed)
    outdate_open_cases(changed)
    forget_scores(changed)
    _remove_unused_accounts(job.project, changed)
    return {"removed": len(removed), "restored": len(restored), "kept": kept, "withdrawn": withdrawn}


def _as_before(former: FormerPost, language: str, taken_keys: set[str]) -> Post:
    post = former.post
    if changed_parts(former, post, ("text", "languages")):
        post.set_aside = is_foreign(former.text, former.languages or (), language)
    for name in (*Copy._fields, *(() if former.key in taken_keys else ("key", "has_id"))):
        setattr(post, name, getattr(former, name))
    return post


def _withdraw_proposals(job: Job, accounts: Collection[int], posts: set[int]) -> int:
    """Those that a model made from these posts as the import left them. Their accounts are scored again."""
    cases = Case.objects.filter(among("account", accounts), stage=Case.Stage.FIRST, proposal__at__gte=job.created_at)
    withdrawn = [
        pk
        for pk, evidence in cases.values_list("proposal", "proposal__evidence")
        if any(each["post"] in posts for each in evidence.get("posts", []))
    ]
    # A case goes with its proposal, unless it has a report to stand on.
    Case.objects.filter(Exists(Report.objects.filter(case=OuterRef("pk"))), proposal__in=withdrawn).update(
        proposal=None
    )
    Proposal.objects.filter(pk__in=withdrawn).delete()
    return len(withdrawn)


def _remove_unused_accounts(project: Project, accounts: Collection[int]) -> None:
    """One with a split stays, or erasing it later would not mark the models that learned from it."""
    unused = Account.objects.filter(among("pk", accounts), split="", follows_known=False)
    for model in (Post, Case, SampledPost):
        unused = unused.exclude(Exists(model.objects.filter(account=OuterRef("pk"))))
    unused = unused.exclude(Exists(Follow.objects.filter(account__project=project, target=OuterRef("key"))))
    ids = list(unused.values_list("pk", flat=True))
    # It stays on its lists, as a name that no other file has given yet.
    ListEntry.objects.filter(among("account", ids)).update(account=None)
    Account.objects.filter(among("pk", ids)).delete()
