"""What engaging adds to the queue and to a case's page."""

from typing import Any

from django import template
from django.core.paginator import Paginator

from apps.review.engaging import queries
from apps.review.engaging.common_ground import FEWEST_POSTS, common_ground
from apps.review.models import Case

register = template.Library()
_ROWS = 10


@register.inclusion_tag("review/engaging/_common_ground.html")
def common_ground_of(case: Case) -> dict[str, Any]:
    return {"ground": common_ground(case), "fewest": FEWEST_POSTS}


@register.inclusion_tag("review/engaging/_summary.html", takes_context=True)
def engagement_summary(context: template.Context, case: Case) -> dict[str, Any]:
    decision = queries.decision_to_engage(case)
    engagement = decision and queries.engagement_of(case)
    return {"project": context["project"], "case": case, "decision": decision, "engagement": engagement}


@register.inclusion_tag("review/engaging/_open.html", takes_context=True)
def open_engagements(context: template.RequestContext) -> dict[str, Any]:
    request, project = context.request, context["project"]
    page = Paginator(queries.open_engagements(project), _ROWS).get_page(request.GET.get("engagements"))
    has_steps = any(context.get(name) for name in ("is_open", "lapsing", "reported_again"))  # the queue's own keys
    return {"project": project, "page": page, "has_steps": has_steps}
