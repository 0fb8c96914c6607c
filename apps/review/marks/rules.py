"""Which of the community's rules are about the rhetoric. A tick under any other, such as spam, teaches no model."""

import re
from collections.abc import Collection

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.models import Decision, Rule

_SUBJECT = re.compile(r"\b(trans|terfs?)\b|transphob|transmisog|gender|dead-?nam", re.IGNORECASE)
_CATCH_ALL = re.compile(r"spam|advertis", re.IGNORECASE)


def is_about_rhetoric(rule: Rule) -> bool:
    """As a manager has said, or else if its wording names the subject."""
    if rule.is_about_rhetoric is not None:
        return rule.is_about_rhetoric
    return bool(_SUBJECT.search(rule.text)) and not _CATCH_ALL.search(rule.text)


def citable(project: Project) -> list[Rule]:
    """The present rules, and then the retired ones that a decision cites."""
    in_use = Q(is_retired=False) | Exists(Decision.objects.filter(rule=OuterRef("pk")))
    return list(Rule.objects.filter(in_use, project=project).order_by("is_retired", "position", "pk"))


def about_rhetoric(project: Project) -> set[int]:
    return {rule.pk for rule in Rule.objects.filter(project=project) if is_about_rhetoric(rule)}


@transaction.atomic
def choose(*, actor: User, project: Project, shown: Collection[int], chosen: Collection[int]) -> None:
    """A rule that was not on their page stays as it is."""
    require_review(actor, project, Role.MANAGER)
    rules = Rule.objects.filter(among("pk", shown), project=project)
    rules.update(is_about_rhetoric=False)
    rules.filter(among("pk", chosen)).update(is_about_rhetoric=True)
    audit.record(actor, project, "rules.teaching", rules=sorted(about_rhetoric(project)))
