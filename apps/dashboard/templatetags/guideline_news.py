"""The revisions of the guidelines that a person has not read yet."""

from collections import Counter
from dataclasses import dataclass

from django import template
from django.db.models import Case, IntegerField, Subquery, When
from django.db.models.functions import Coalesce

from apps.annotation.models import Annotation
from apps.people.models import User
from apps.projects.models import GuidelinesRead, GuidelinesRevision, Project

register = template.Library()
_SUMMARIES_SHOWN = 3


@dataclass(frozen=True)
class UnreadRevisions:
    since: int  # the last revision that the person knows
    latest: int
    summaries: list[tuple[str, int]]  # newest first, each with how many revisions say it
    more: int


@register.simple_tag
def guideline_news(user: User, project: Project) -> UnreadRevisions | None:
    """One query, since it runs for every item served. Revisions before a person's first annotation do not count."""
    if not project.guidelines_revision:
        return None
    own = Annotation.objects.filter(annotator=user, project=project).order_by("pk")
    # An annotation with no revision number counts as 0 if it was timed here (there were no guidelines yet), else 1.
    unnumbered = Case(When(seconds__isnull=False, then=0), default=1)
    number = Coalesce("guidelines", unnumbered, output_field=IntegerField())
    began_under = Subquery(own.annotate(number=number).values("number")[:1])
    read = Subquery(GuidelinesRead.objects.filter(project=project, user=user).values("number"))
    unread = GuidelinesRevision.objects.filter(project=project, number__gt=Coalesce(read, 0))
    rows = list(unread.filter(number__gt=began_under).order_by("-number").values_list("number", "summary"))
    if not rows:
        return None
    summaries = list(Counter(summary for _, summary in rows if summary).items())
    return UnreadRevisions(rows[-1][0] - 1, rows[0][0], summaries[:_SUMMARIES_SHOWN], len(summaries[_SUMMARIES_SHOWN:]))
