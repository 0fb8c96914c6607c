from django.db.models import QuerySet

from apps.projects.models import Project
from apps.review.models import Case, Report


def of_case(case: Case) -> QuerySet[Report]:
    return Report.objects.filter(case=case).order_by("reported_at", "pk")


def pinned(case: Case) -> list[int]:
    """The ids of its reported posts, each once. Some may have expired."""
    return list(dict.fromkeys(post for posts in of_case(case).values_list("posts", flat=True) for post in posts))


def waiting(project: Project) -> QuerySet[Report]:
    """Those that joined a standing decision, until a moderator dismisses them or opens a new case."""
    return Report.objects.filter(project=project, is_waiting=True).order_by("reported_at", "pk")
