from typing import Any

from django import template

from apps.projects.models import Project
from apps.review.marks import errors, queries, rhetoric, rules, services
from apps.review.models import AccountModel, Case, Mark, Post, Rule, Setup
from apps.review.models.marks import IN_DEFENCE, text_digest
from apps.taggers.models import Version

register = template.Library()

_SHOWN = "doubleread.marks"


def _shown(context: template.Context, case: Case) -> list[Mark]:
    """Those on the account's posts that this reader may see. Read once for the whole page."""
    request = context["request"]
    if _SHOWN not in request.META:
        marks = queries.in_defence(case.account_id)
        request.META[_SHOWN] = [mark for mark in marks if mark.author_id == request.user.pk or queries.is_open(mark)]
        services.record_seen(request.user, case, request.META[_SHOWN])
    return request.META[_SHOWN]


@register.simple_tag(takes_context=True)
def has_own_marks(context: template.Context, case: Case) -> bool:
    return any(mark.author_id == context["request"].user.pk for mark in _shown(context, case))


@register.simple_tag(takes_context=True)
def marking(context: template.Context, case: Case, post: Post) -> dict[str, Any]:
    reader = context["request"].user
    marks = [mark for mark in _shown(context, case) if mark.post_id == post.pk]
    return {
        "own": next((mark for mark in marks if mark.author_id == reader.pk), None),
        "others": [mark for mark in marks if mark.author_id != reader.pk],
        "digest": text_digest(post.text),
        "kinds": IN_DEFENCE,
    }


@register.simple_tag(takes_context=True)
def opinions_awaited(context: template.Context) -> int:
    return len(queries.awaiting(context["request"].user, context["project"]))


@register.simple_tag
def teaching_rules(project: Project) -> list[tuple[Rule, bool]]:
    """Empty for a team that has no model to teach."""
    if not (Setup.of(project).rhetoric_id or AccountModel.objects.filter(project=project).exists()):
        return []
    return [(rule, rules.is_about_rhetoric(rule)) for rule in rules.citable(project)]


@register.simple_tag
def error_table(project: Project) -> dict[str, Any]:
    return _table(errors.report(project))


@register.simple_tag
def error_tables_of_versions(project: Project, only: Version | str) -> list[dict[str, Any]]:
    """For a rhetoric project: one table for each review project that uses it."""
    reports = (
        errors.report(each, [only] if isinstance(only, Version) else errors.classifiers(each))
        for each in rhetoric.linked_to(project)
    )
    return [_table(report) for report in reports if report]


def _table(report: list[dict[str, Any]]) -> dict[str, Any]:
    models = [
        {
            "name": row["model"],
            "unchecked": row["unchecked"],
            "sides": [
                (title, [row[side].get(kind) for kind in errors.KINDS])
                for side, title in errors.SIDES.items()
                if row[side]
            ],
        }
        for row in report
    ]
    return {"models": models, "kinds": errors.KINDS, "is_behind": any(row["unchecked"] for row in report)}
