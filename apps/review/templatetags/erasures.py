from typing import Any

from django import template

from apps.projects.models import Project
from apps.review.data.erasure_requests import waiting

register = template.Library()


@register.inclusion_tag("review/cases/_erasures.html")
def waiting_erasures(project: Project) -> dict[str, Any]:
    return {"project": project, "requests": waiting(project)}
