"""Which cases have an engagement, and how those went."""

from collections import Counter
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from apps.projects.models import Project
from apps.review.cases.queries import in_force
from apps.review.models import Case, Decision, Engagement, Outcome
from apps.review.models.cases import TOOK_EFFECT


def _engaging(decisions: QuerySet[Decision]) -> QuerySet[Decision]:
    # While a review waits, an engagement would show the reviewer what another moderator chose.
    return decisions.filter(TOOK_EFFECT, outcome=Outcome.ENGAGE).exclude(case__stage=Case.Stage.SECOND)


def decision_to_engage(case: Case) -> Decision | None:
    """It may have ended since: an answer can come late, and the log stays."""
    return _engaging(Decision.objects.filter(case=case)).select_related("rule").order_by("pk").last()


def engagement_of(case: Case) -> Engagement:
    """Unsaved if nobody has done anything about it yet."""
    stored = Engagement.objects.filter(case=case).select_related("taken_by", "ended_by").first()
    return stored or Engagement(case=case)


def open_engagements(project: Project) -> QuerySet[Decision]:
    """The decisions in force whose talk has no outcome, soonest to lapse first. Each has the name of its `taker`."""
    engagement = Engagement.objects.filter(case=OuterRef("case"))
    return (
        _engaging(in_force(project))
        .exclude(Exists(engagement.exclude(outcome="")))
        .annotate(taker=Subquery(engagement.values("taken_by__username")))
        .select_related("case__account")
        .order_by("lapses_on", "pk")
    )


def outcome_counts(project: Project) -> dict[str, Any]:
    """`n` engagements have an outcome. The others are `open`, or their decision ended first (`unfinished`)."""
    cases = _engaging(Decision.objects.filter(case__project=project)).values("case").distinct()
    ended = Engagement.objects.filter(case__in=cases).exclude(outcome="")
    counts, still_open = Counter(ended.values_list("outcome", flat=True)), open_engagements(project).count()
    return {
        "n": counts.total(),
        "outcomes": {outcome: counts[outcome] for outcome in Engagement.Outcome.values},
        "open": still_open,
        "unfinished": cases.count() - counts.total() - still_open,
    }
