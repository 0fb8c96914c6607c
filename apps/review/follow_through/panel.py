"""The case page's line about what is left to do."""

from dataclasses import dataclass

from apps.people.models import User
from apps.review.follow_through import steps, ticks
from apps.review.follow_through.steps import Kind, Step
from apps.review.models import Case


@dataclass(frozen=True)
class Panel:
    steps: list[Step]
    has_ticks: bool


def panel(user: User, case: Case) -> Panel:
    left = sorted(steps.steps_for(user, case.project, case.account_id), key=lambda step: list(Kind).index(step.kind))
    return Panel(left, bool(ticks.latest(user, case.project, 1, case.account_id)))
