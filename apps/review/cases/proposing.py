"""The one way in which a model's suggestion becomes a case."""

from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from apps.projects import audit
from apps.projects.models import Role, User
from apps.review.access import require_review
from apps.review.cases import queries
from apps.review.models import Account, Case, Decision, Outcome, Post, Proposal

FEWEST_POSTS = 2


def dismissed_at(account: Account) -> datetime | None:
    """When a case about the account last ended with nothing done, which a reversal on appeal also is."""
    nothing_done = Q(outcome=Outcome.NO_ACTION) | Q(outcome=Outcome.UNSURE, stage=Case.Stage.SECOND)
    return Decision.objects.filter(nothing_done, case__account=account).aggregate(last=Max("at"))["last"]


@transaction.atomic
def propose(*, actor: User, account: Account, model: str, score: float, evidence: dict[str, Any]) -> Case | None:
    """Open a case, unless a limit forbids it. Posts that may not be cited are dropped from the evidence."""
    project = account.project
    require_review(actor, project, Role.MANAGER)
    # Read anew: the account may have been put on a list, or erased, since it was scored.
    if not Account.objects.select_for_update(no_key=True).filter(pk=account.pk, group="").values_list("pk").first():
        return None
    if queries.open_case(account) or queries.in_force(project).filter(case__account=account).exists():
        return None
    own = Post.objects.filter(account=account)
    dismissal = dismissed_at(account)
    # An undated post cannot be shown to be newer.
    cited = _among(evidence.get("posts", []), own.filter(created_at__gt=dismissal) if dismissal else own)
    if len(cited) < FEWEST_POSTS:
        return None
    frozen = {**evidence, "posts": cited, "contrary": _among(evidence.get("contrary", []), own)}
    proposal = Proposal.objects.create(project=project, account=account, model=model, score=score, evidence=frozen)
    case = Case.objects.create(project=project, account=account, proposal=proposal)
    audit.record(actor, project, "case.proposed", case=case.pk)
    return case


def _among(citations: list[dict[str, Any]], posts: QuerySet[Post]) -> list[dict[str, Any]]:
    by_post = {citation["post"]: citation for citation in citations}
    allowed = set(posts.filter(pk__in=by_post).values_list("pk", flat=True))
    return [citation for post, citation in by_post.items() if post in allowed]
