"""The case page's line about what is left to do."""

from dataclasses import dataclass

from apps.people.models import User
from apps.review.follow_through import steps, ticks
from apps.review.follow_through.steps import Kind
from apps.review.models import Case


@dataclass(frozen=True)
class Panel:
    kinds: list[Kind]
    has_ticks: bool


def panel(user: User, case: Case) -> Panel:
    left = {step.kind for step in steps.steps_for(user, case.project, case.account_id)}
    return Panel([kind for kind in Kind if kind in left], bool(ticks.latest(user, case.project, 1, case.account_id)))
