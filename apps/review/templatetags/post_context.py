from collections.abc import Iterable
from typing import Any

from django import template

from apps.jobs.models import ACTIVE
from apps.review import servers
from apps.review.cases.evidence import ShownPost
from apps.review.context import asking, queries
from apps.review.context.forgetting import live_cases
from apps.review.models import Case

register = template.Library()


@register.simple_tag
def with_context(case: Case, posts: Iterable[ShownPost]) -> list[tuple[ShownPost, queries.Around]]:
    posts = list(posts)
    return list(zip(posts, queries.around(case, [shown.post for shown in posts]), strict=True))


@register.simple_tag
def context_tools(case: Case) -> dict[str, Any]:
    can_fetch = bool(servers.configured(case.project)) and live_cases(case.project).filter(pk=case.pk).exists()
    job = asking.fetches(case).filter(state__in=ACTIVE).first() if can_fetch else None
    return {"profile": queries.profile(case), "can_fetch": can_fetch, "job": job}
