from django.db.models import QuerySet

from apps.projects.models import Member, Project, Role, User


def annotators_of(project: Project) -> QuerySet[User]:
    members = Member.objects.filter(project=project, role=Role.ANNOTATOR)
    return User.objects.filter(pk__in=members.values("user"), is_active=True).order_by("username")
