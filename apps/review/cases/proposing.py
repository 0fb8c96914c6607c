"""The one way in which a model's suggestion becomes a case."""

from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from apps.audit import services as audit
from apps.audit.models import Event
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import queries
from apps.review.data.redacting import redacted
from apps.review.models import Account, Case, Decision, Outcome, Post, Proposal, Setup
from apps.review.models.cases import BREACHES, TOOK_EFFECT

FEWEST_POSTS = 2


def undecided_posts(account: Account) -> QuerySet[Post]:
    """The posts since its last dismissal or measure. A watch does not count, since it means “look again later”."""
    nothing_done = Q(outcome=Outcome.NO_ACTION) | Q(outcome=Outcome.UNSURE, stage=Case.Stage.SECOND)
    measure = Q(outcome__in=BREACHES) & TOOK_EFFECT
    decided = list(Decision.objects.filter(nothing_done | measure, case__account=account).values_list("at", "posts"))
    own = Post.objects.filter(account=account)
    if not decided:
        return own
    last, cited = max(at for at, _ in decided), {post for _, posts in decided for post in posts}
    # An undated post cannot be shown to be newer, and one that was here already is not, whatever its date.
    return own.filter(created_at__gt=last, imported_at__gt=last).exclude(pk__in=cited)


@transaction.atomic
def propose(
    *, actor: User, account: Account, model: str, score: float, evidence: dict[str, Any], job_id: int | None = None
) -> Case | None:
    """Open a case, unless a limit forbids it. Posts that may not be cited are dropped from the evidence."""
    project = account.project
    require_review(actor, project, Role.MANAGER)
    Setup.lock(project)
    # Read again: since it was scored, it may have been put on a list or erased, as may an account that it follows.
    if not Account.objects.select_for_update(no_key=True).filter(pk=account.pk, group="").values_list("pk").first():
        return None
    if queries.open_case(account) or queries.in_force(project).filter(case__account=account).exists():
        return None
    own = Post.objects.filter(account=account)
    cited = _citing_only(evidence.get("posts", []), undecided_posts(account))
    if len(cited) < FEWEST_POSTS:
        return None
    stored = {
        **redacted(project, evidence),
        "posts": cited,
        "contrary": _citing_only(evidence.get("contrary", []), own),
    }
    proposal = Proposal.objects.create(project=project, account=account, model=model, score=score, evidence=stored)
    case = Case.objects.create(project=project, account=account, proposal=proposal)
    audit.record(actor, project, "case.proposed", case=case.pk, job=job_id)
    return case


def proposed_by(project: Project, job_id: int) -> int:
    """How many cases the job opened. Counted from events, because a job can stop and resume."""
    return Event.objects.filter(project=project, action="case.proposed", data__job=job_id).count()


def _citing_only(citations: list[dict[str, Any]], posts: QuerySet[Post]) -> list[dict[str, Any]]:
    by_post = {citation["post"]: citation for citation in citations}
    allowed = set(posts.filter(pk__in=by_post).values_list("pk", flat=True))
    return [citation for post, citation in by_post.items() if post in allowed]
