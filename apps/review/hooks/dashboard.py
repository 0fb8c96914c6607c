from apps.dashboard.navigation import TASK_TABS, Tab
from apps.dashboard.steps import NEXT_ACTIONS, NextAction
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.cases.queries import waiting_count
from apps.review.follow_through import steps
from apps.review.preset import TASK
from apps.review.reports.queries import cases_with_waiting

_MANAGER, _MODERATOR = {Role.MANAGER}, {Role.MODERATOR}
_SETUP = (
    Tab("Data", "setup-data setup-preview setup-undo"),
    Tab("Topic and training", "setup-topics"),
    Tab("Threshold and proposals", "setup-evaluation"),
    Tab("Rhetoric", "setup-rhetoric"),
    Tab("Server", "setup-server"),
)
_TABS = (
    Tab("Queue", "review-queue case cases-closed opinions", _MODERATOR, "Q"),
    Tab("Follow through", "follow", _MODERATOR, "F", waiting=steps.waiting_count),
    Tab("Set-up", "setup-data", _MANAGER, "S", _SETUP),
    Tab("Oversight", "oversight account-erase", key="O"),
    Tab("Export", "decisions-export erased-measures", key="E"),
    Tab(
        "Rules",
        "rules",
        key="R",
        sections=(Tab("Rules", "rules"), Tab("Measures", "measures"), Tab("Replies", "replies")),
    ),
    Tab("Guidelines", "guidelines edit-guidelines", key="G"),
    Tab("People", "people set-roles withdraw-invitation", _MANAGER, "P"),
    Tab("Audit log", "audit", _MANAGER, "A"),
    Tab("Archive", "archive", _MANAGER, "X"),
)


def _to_review(user: User, project: Project) -> int:
    return waiting_count(user, project) + cases_with_waiting(project).count()


TASK_TABS.add((TASK, _TABS))
NEXT_ACTIONS.add(NextAction(Role.MODERATOR, "Review", "review-queue", _to_review))
NEXT_ACTIONS.add(NextAction(Role.MODERATOR, "Follow through", "follow", steps.waiting_count))
