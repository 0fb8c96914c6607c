"""What a moderator can choose: the community's own measures, or ours if it has named none."""

from dataclasses import dataclass

from django.db.models import QuerySet

from apps.core.errors import Refused
from apps.projects.models import Project
from apps.review.models import Decision, Measure, Outcome
from apps.review.models.cases import BREACHES, MEASURES

_MEANINGS = {
    Outcome.NO_ACTION: "No rule was broken",
    Outcome.UNSURE: "Ask for a second opinion",
    Outcome.WATCH: "Nothing now; look again later",
    Outcome.ENGAGE: "Talk with them about the posts",
    Outcome.MUTE: "Goes on the mute list",
    Outcome.BLOCK: "Needs two moderators",
}
_EFFECTS: dict[str, str] = {
    Measure.Action.WARN: "They get a warning",
    Measure.Action.SENSITIVE: "Their media is covered",
    Measure.Action.FREEZE: "They cannot use the account",
    Measure.Action.LIMIT: "Only followers see them",
    Measure.Action.SUSPEND: "Takes the account down",
}


@dataclass(frozen=True)
class Choice:
    outcome: Outcome
    measure: Measure | None = None

    @property
    def value(self) -> str:
        return f"m{self.measure.pk}" if self.measure else self.outcome.value

    @property
    def name(self) -> str:
        return self.measure.name if self.measure else self.outcome.label

    @property
    def needs_two(self) -> bool:
        return self.measure.needs_two if self.measure else self.outcome == Outcome.BLOCK

    @property
    def is_breach(self) -> bool:
        return self.outcome in BREACHES

    @property
    def lapses(self) -> bool:
        return self.outcome in MEASURES

    @property
    def meaning(self) -> str:
        if not self.measure or self.needs_two:
            return _MEANINGS[Outcome.BLOCK if self.needs_two else self.outcome]
        if self.measure.label:
            return f"The public label {self.measure.label}"
        return _EFFECTS.get(self.measure.action, _MEANINGS[self.outcome])


def current(project: Project) -> QuerySet[Measure]:
    """Lightest first."""
    return Measure.objects.filter(project=project, is_retired=False).order_by("-rank")


def offered(project: Project) -> list[Choice]:
    own = [Choice(Outcome(measure.outcome), measure) for measure in current(project)]
    return [*(Choice(outcome) for outcome in Outcome if not (own and outcome in BREACHES)), *own]


def chosen(project: Project, outcome: str, measure_id: int | None) -> Choice:
    value = outcome if measure_id is None else f"m{measure_id}"
    if choice := next((each for each in offered(project) if each.value == value), None):
        return choice
    if measure_id is not None or outcome in BREACHES:
        raise Refused("That is not one of the community's measures. They may have been changed: reload the page.")
    raise Refused("Choose an outcome.")


def substance(decision: Decision) -> tuple[str, ...]:
    """Equal for two reviewers who chose the same, even if the measure was renamed between their reviews."""
    measure = decision.measure
    return (decision.outcome, measure.action, measure.label) if measure else (decision.outcome,)


def lighter_than(decision: Decision) -> list[Choice]:
    if decision.outcome not in BREACHES:
        return []
    breaches = [each for each in offered(decision.case.project) if each.is_breach]
    measure = decision.measure
    if measure and not measure.is_retired:
        return [each for each in breaches if each.measure and each.measure.rank > measure.rank]
    # The community's order says nothing about it, so only what is lighter by ours will do.
    actions = Measure.Action.values
    return [
        each
        for each in breaches
        if BREACHES.index(each.outcome) < BREACHES.index(Outcome(decision.outcome))
        and not (measure and each.measure and actions.index(each.measure.action) > actions.index(measure.action))
    ]
