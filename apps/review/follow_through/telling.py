"""Which statement goes with a step, or with a name that a page sends back."""

from apps.people.models import User
from apps.review.cases.statement import Statement, of_decision, of_ending, of_interim
from apps.review.follow_through import finding, steps
from apps.review.follow_through.steps import Step
from apps.review.models import Case, Told


def of_step(step: Step) -> Statement:
    assert step.spell  # an erased account is told nothing
    if step.about == Told.About.ENDING:
        return of_ending(step.spell)
    return of_interim(step.spell.interim) if step.spell.interim else of_decision(step.spell.decision)


def named(user: User, case: Case, name: str, links: set[str]) -> Statement | None:
    """By `Statement.name`, with exactly these links."""
    if case.stage == Case.Stage.SECOND and case.account_id in finding.blind_to(user, case.project):
        return None
    history = steps.histories(case.project, [case.account_id])[case.account_id]
    for spell in history.spells:
        if spell.case == case and name == f"{steps.about(spell)}-{spell.decision.pk}":
            return of_interim(spell.interim, links) if spell.interim else of_decision(spell.decision, links)
    return None
