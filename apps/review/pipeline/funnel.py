"""How many accounts each condition of a proposal holds back.

A member of the comparison list is read and counted like any account on no list, or erasing one name and watching the
rows would tell whether it was a member. One that meets every condition is counted under the score, where most are.
"""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from apps.audit.models import Event
from apps.core.db.expressions import among
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.review.cases import queries as cases
from apps.review.models import Case, Funnel, Group, Setup
from apps.review.pipeline import queries

START = "With posts, besides the listed and control accounts"
_LEAST_LET_THROUGH = 0.25


class Step(StrEnum):
    """In the order in which an account meets them."""

    IN_HAND = "in_hand"
    CHANGED = "changed"
    SCORE = "score"
    DECIDED = "decided"
    FEW = "few_posts"
    OUTNUMBERED = "outnumbered"
    FOLLOWS = "follows"
    GUARD = "guard"
    PROPOSED = "proposed"


_BY_ACCOUNT_MODEL = {
    Step.IN_HAND: "Already has an open case or a decision in force",
    Step.CHANGED: "Changed during the run, and waits for the next",
    Step.SCORE: "Scores below {threshold:.2f}",
    Step.DECIDED: "Has fewer than two telling posts since its last decision",
    Step.FEW: "Has fewer than two telling posts on the topic",
    Step.OUTNUMBERED: "Most of its posts on the topic are not telling",
    Step.FOLLOWS: "Its posts alone score below 0.50",
    Step.GUARD: "Falls short without its counter-speech and marked posts",
}
_BY_RHETORIC = {
    **{step: _BY_ACCOUNT_MODEL[step] for step in (Step.IN_HAND, Step.CHANGED)},
    Step.SCORE: "Has fewer than three flagged posts",
    Step.DECIDED: "Has fewer than three flagged posts since its last decision",
    Step.GUARD: _BY_ACCOUNT_MODEL[Step.GUARD],
}
_COMPARISON = (
    "The comparison list is counted like other accounts, so that no figure shows who is on it. Its members are never "
    "proposed: any that meet every condition are counted under “{}”."
)


@dataclass(frozen=True)
class GuardCheck:
    """How the stance model fared on posts that a proposer ought to flag.

    It knows hostility in English. On another subject or language it finds none, and would empty the queue.
    """

    proposer: str  # its key
    stance_model: str | None  # None: turned off
    asked: int = 0
    let_through: int = 0
    has_own_guard: bool = False  # a classifier of the guarded recipe screens what it flags, whatever is found here

    @property
    def is_passed(self) -> bool:
        return bool(self.stance_model) and self.let_through >= _LEAST_LET_THROUGH * self.asked

    @property
    def caution(self) -> str:
        if self.is_passed or self.has_own_guard:
            return ""
        if not self.stance_model:
            return "No post was screened for counter-speech: an administrator has turned that off."
        return (
            f"No post was screened for counter-speech. The stance model does not suit these posts: it would excuse "
            f"{self.asked - self.let_through} of {self.asked} training examples of the rhetoric."
        )


def earlier_check(proposer: str, stance_model: str) -> GuardCheck | None:
    """One that found no example to ask about is made again, since expired posts can be imported again."""
    found = Funnel.objects.filter(guard__proposer=proposer, guard__stance_model=stance_model, guard__asked__gt=0).last()
    return GuardCheck(**found.guard) if found and found.guard else None


def in_hand(project: Project) -> Q:
    """Of accounts: those that moderators already have, and that cannot be proposed."""
    has_case = Q(pk__in=cases.open_cases(project).values("account"))
    return has_case | Q(pk__in=cases.in_force(project).values("case__account"))


def due(project: Project, threshold: float) -> Q:
    """Of accounts: those with something new, and all that may reach the threshold, which may have been lowered.

    Every run reads these, so its funnel is whole however few accounts have changed.
    """
    not_short = Q(falls_short_of__isnull=True) | Q(falls_short_of__gt=threshold)
    may_reach = Q(score__gte=threshold) | (Q(group=Group.COMPARISON) & not_short)
    return Q(needs_scoring=True) | Q(score__isnull=True, group="") | (may_reach & ~in_hand(project))


@transaction.atomic
def save(
    *, job: Job, model: str, threshold: float, by_rhetoric: bool, held: Mapping[int, Step], guard: GuardCheck | None
) -> None:
    """`held` has the accounts that the run read and did not propose."""
    project = job.project
    Setup.lock(project)
    others = queries.accounts_with_posts(project, queries.OTHER)
    # From the events, because a job can stop and resume.
    events = Event.objects.filter(project=project, action="case.proposed", data__job=job.pk)
    opened = Case.objects.filter(among("pk", [data["case"] for data in events.values_list("data", flat=True)]))

    def those(condition: Q, step: Step) -> dict[int, Step]:
        return dict.fromkeys(others.filter(condition).values_list("pk", flat=True), step)

    steps = {
        **those(due(project, threshold), Step.CHANGED),
        **held,
        **those(in_hand(project), Step.IN_HAND),
        **those(Q(pk__in=opened.values("account")), Step.PROPOSED),
    }
    counts = Counter(steps.get(account, Step.SCORE) for account in others.values_list("pk", flat=True))
    if by_rhetoric:  # where too few posts and too low a score are one condition
        counts[Step.SCORE] += counts.pop(Step.FEW, 0)
    found = {"model": model, "threshold": None if by_rhetoric else threshold, "guard": asdict(guard) if guard else None}
    Funnel.objects.update_or_create(job=job, project=project, defaults=found | {"counts": counts, "at": timezone.now()})


def latest(project: Project) -> dict[str, Any] | None:
    funnel = Funnel.objects.filter(project=project).order_by("at", "pk").last()
    return described(funnel) if funnel else None


def described(funnel: Funnel) -> dict[str, Any]:
    templates = _BY_RHETORIC if funnel.threshold is None else _BY_ACCOUNT_MODEL
    words = {step: each.format(threshold=funnel.threshold) for step, each in templates.items()}
    counts, steps = Counter(funnel.counts), []
    left = counts.total()
    for step in words:
        left -= counts[step]
        if counts[step] or step != Step.CHANGED:
            steps.append({"condition": step.value, "words": words[step], "held_back": counts[step], "left": left})
    notes = [GuardCheck(**funnel.guard).caution] if funnel.guard else []
    if Setup.of(funnel.project).comparison_given_at:
        notes.append(_COMPARISON.format(words[Step.SCORE]))
    return {
        "model": funnel.model,
        "threshold": funnel.threshold,
        "at": funnel.at.isoformat(),
        "accounts": counts.total(),
        "steps": steps,
        "proposed": counts[Step.PROPOSED],
        "notes": [note for note in notes if note],
    }
