"""Marks and second opinions. Only a signed-in moderator gives one, and no audit event names its post or its kind."""

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.people.models import User
from apps.projects import exposure_limits
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases.claiming import lock_case, require_moderator, why_unavailable
from apps.review.marks import queries
from apps.review.models import Account, Case, Decision, Mark, Post, Recusal
from apps.review.models.marks import IN_DEFENCE, text_digest

_GONE = "This post is no longer held. Reload the page."


@transaction.atomic
def mark(*, actor: User, project: Project, case_id: int, post_id: int, digest: str, kind: str) -> None:
    """`digest` is that of the text on their page."""
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if kind not in IN_DEFENCE:
        raise Refused("A post can be marked as counter-speech, a quotation or in-group talk.")
    if not (post := Post.objects.filter(account=case.account_id, pk=post_id).first()):
        raise Refused(_GONE)
    if Mark.objects.filter(post=post, author=actor, kind=kind, digest=digest).exists():
        return
    if reason := why_unavailable(actor, case):
        raise Refused(reason)
    if case.stage not in queries.BLIND_STAGES:
        raise Refused("Posts are marked in a first or second review, and this case is past those.")
    ticks = Decision.objects.filter(case=case, author=actor).values_list("posts", flat=True)
    if any(post.pk in ticked for ticked in ticks):
        raise Refused("You ticked this post as breaking a rule, so you cannot also mark it.")
    _save(actor, post, case, digest, kind)
    audit.record(actor, project, "post.marked", case=case.pk)


@transaction.atomic
def take_back(*, actor: User, project: Project, post_id: int) -> None:
    """Their own mark or second opinion, at any time. A model that has learned from it stays as it is."""
    require_moderator(actor, project)
    if own := Mark.objects.filter(post__project=project, post=post_id, author=actor).first():
        own.delete()
        if own.case_id:
            audit.record(actor, project, "post.unmarked", case=own.case_id)
        else:
            audit.record(actor, project, "opinion.withdrawn")


@transaction.atomic
def give_opinion(*, actor: User, project: Project, post_id: int, digest: str, kind: str) -> None:
    """With no `kind`, they pass, and the post is not shown to them again."""
    require_moderator(actor, project)
    if kind and kind not in Mark.Kind.values:
        raise Refused("Choose what the post is, or pass.")
    posts = Post.objects.filter(project=project, pk=post_id)
    # The lock that deciding and erasing take.
    Account.objects.select_for_update(no_key=True).filter(pk__in=posts.values("account")).values_list("pk").first()
    if not (post := posts.first()):
        raise Refused(_GONE)
    if kind and Mark.objects.filter(post=post, author=actor, case=None, kind=kind, digest=digest).exists():
        return
    if not kind and Recusal.objects.filter(post=post, moderator=actor).exists():
        return
    if exposure_limits.limit_reached(actor, project):
        raise Refused("You have reached your own limit for today. The posts can wait.")
    if not queries.may_second(actor, project, post):
        raise Refused("This post no longer waits for your opinion. Reload the page.")
    if kind:
        _save(actor, post, None, digest, kind)
    else:
        Recusal.objects.create(post=post, moderator=actor)
    audit.record(actor, project, "opinion.given" if kind else "opinion.passed")


def _save(actor: User, post: Post, case: Case | None, digest: str, kind: str) -> None:
    if digest != text_digest(post.text):
        raise Refused("An import has changed this post since you opened the page. Reload it and read the post again.")
    fields = {"case": case, "kind": kind, "digest": digest, "at": timezone.now()}
    Mark.objects.update_or_create(post=post, author=actor, defaults=fields)


def record_seen(reader: User, case: Case, marks: list[Mark]) -> None:
    """The case's page shows these marks and, once its reviews are over, its ticks. The reader can second neither."""
    seen = {mark.post_id for mark in marks if mark.author_id != reader.pk}
    if case.stage not in queries.BLIND_STAGES:
        others = Decision.objects.filter(case=case).exclude(author=reader)
        seen.update(post for posts in others.values_list("posts", flat=True) for post in posts)
    new = Post.objects.filter(pk__in=seen).exclude(pk__in=Recusal.objects.filter(moderator=reader).values("post"))
    recusals = [Recusal(post_id=post, moderator=reader) for post in new.values_list("pk", flat=True)]
    Recusal.objects.bulk_create(recusals, ignore_conflicts=True)


@transaction.atomic
def start_check(*, actor: User, project: Project, send: bool = True) -> Job:
    require_review(actor, project, Role.MANAGER)
    title = "Check the models on the agreed posts"
    return jobs.start(
        actor=actor, project=project, name="check-marks", title=title, queue=Queue.MODELS, arguments={}, send=send
    )
