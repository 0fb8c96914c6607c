"""What the case page shows of choices, discussions and interim measures."""

from datetime import date, timedelta
from typing import Any

from django.utils import timezone

from apps.people.models import User
from apps.review.cases import queries
from apps.review.measures import choices, discussing, interim, softening
from apps.review.models import Case, Decision, Discussion, Interim, Outcome, Remark
from apps.review.models.cases import SEVERITY_MEANINGS

_TERMS = {"1 week": 7, "1 month": 30, "3 months": 90, "1 year": 365}


def decision_form(case: Case) -> dict[str, Any]:
    is_third = queries.awaits_third(case)
    offered = enumerate(choices.offered(case.project), 1)
    return {
        "choices": [(key, each) for key, each in offered if not (is_third and each.outcome == Outcome.UNSURE)],
        "is_third": is_third,
        "severities": SEVERITY_MEANINGS.items(),
        "terms": _terms(),
    }


def hearing_form(user: User, decision: Decision) -> dict[str, Any]:
    lapses_on = decision.lapses_on or date.min
    softer = {
        "lighter": softening.lighter_choices(decision),
        "terms": {name: day for name, day in _terms().items() if day < lapses_on},
        "severities": [(each, SEVERITY_MEANINGS[each]) for each in softening.lower_severities(decision)],
    }
    can_soften = decision.is_in_force and any(softer.values())
    return softer | {"can_soften": can_soften, "had_part": queries.had_part(user, decision.case)}


def interim_panel(user: User, case: Case, reviews: list[Decision]) -> dict[str, Any]:
    waiting = next((each for each in reviews if each.author == user and each.status == Decision.Status.PENDING), None)
    can_impose = waiting and not Interim.objects.filter(case=case).exists()
    return {
        "interim": interim.visible_to(user, case),
        "interim_options": interim.options(waiting) if waiting and can_impose else [],
        "interim_days": interim.DAYS,
    }


def discussion_panel(user: User, case: Case, discussion: Discussion | None) -> dict[str, Any]:
    if not discussion:
        return {}
    remarks = list(Remark.objects.filter(discussion=discussion).select_related("author").order_by("pk"))
    if not discussing.open_to(user, case.project).filter(pk=discussion.pk).exists():
        return {"remarks": remarks}
    _, other = discussing.views(discussion, user)
    return {
        "remarks": remarks,
        "other_view": other,
        "can_agree": not discussing.why_not_agree(other),
        "can_call_third": not discussion.third_called_by_id and queries.has_third(case),
        "discussion_ends": discussion.second.at + timedelta(days=discussing.DAYS),
    }


def _terms() -> dict[str, date]:
    return {name: timezone.localdate() + timedelta(days=days) for name, days in _TERMS.items()}
