"""What an appeal can make of a decision short of reversing it. Nothing in it can get harsher."""

from dataclasses import dataclass
from datetime import date

from django.utils import timezone

from apps.core.errors import Refused
from apps.people.models import User
from apps.review.measures import choices
from apps.review.models import Decision, Severity


@dataclass(frozen=True)
class Softening:
    """What is left out stays as it was."""

    outcome: str = ""
    measure_id: int | None = None
    lapses_on: date | None = None
    severity: int | None = None

    def gives(self, old: Decision, new: Decision) -> bool:
        if self.measure_id is not None:
            is_same = new.measure_id == self.measure_id
        elif self.outcome:
            is_same = (new.outcome, new.measure_id) == (self.outcome, None)
        else:
            is_same = (new.outcome, new.measure_id) == (old.outcome, old.measure_id)
        rest = (self.lapses_on or old.lapses_on, self.severity or old.severity)
        return is_same and rest == (new.lapses_on, new.severity)


def lighter_choices(decision: Decision) -> list[choices.Choice]:
    # One that takes two people rests on the two who chose something heavier.
    return [each for each in choices.lighter_than(decision) if decision.agreed_by_id or not each.needs_two]


def lower_severities(decision: Decision) -> list[Severity]:
    return [each for each in Severity if each < (decision.severity or 0)]


def softened(actor: User, old: Decision, change: Softening) -> Decision:
    """The decision that is to replace `old`, not yet saved."""
    if change == Softening():
        raise Refused("Choose a lighter measure, a shorter time or a lower severity.")
    new = Decision(case=old.case, author=actor, rule=old.rule, posts=old.posts, private_posts=old.private_posts)
    new.outcome, new.measure, new.needs_two = old.outcome, old.measure, old.agreed_by_id is not None
    if change.outcome or change.measure_id is not None:
        choice = choices.chosen(old.case.project, change.outcome, change.measure_id)
        if choice not in lighter_choices(old):
            raise Refused(f"An appeal cannot turn “{old.name}” into “{choice.name}”. Choose a lighter measure.")
        new.outcome, new.measure, new.needs_two = choice.outcome, choice.measure, choice.needs_two
    if change.lapses_on and not (old.lapses_on and timezone.localdate() < change.lapses_on < old.lapses_on):
        raise Refused("An appeal can only shorten the time: choose a day after today, and before it would lapse.")
    if change.severity is not None and change.severity not in lower_severities(old):
        raise Refused("An appeal can only lower the severity.")
    new.lapses_on = change.lapses_on or old.lapses_on
    new.severity = new.own_severity = change.severity or old.severity
    if new.has_lapsed:
        raise Refused("The decision has lapsed, so there is nothing left to soften. Let it stay, or reverse it.")
    if new.needs_two:
        new.agreed_by = old.agreed_by if old.author == actor else old.author
    return new
