"""Ticking a step, and taking a tick back.

A tick says what somebody did, so it is stored even if the step has left the list since their page was drawn: a measure
that was applied just after its reversal is then on the list to lift.
"""

import re
from typing import Any

from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people.models import User
from apps.projects.models import Project
from apps.review.cases.claiming import lock_case, require_moderator
from apps.review.follow_through import effects, finding, steps
from apps.review.follow_through.steps import History, Kind
from apps.review.models import Appeal, Applied, Case, Decision, Source, Told

_KEY = re.compile(r"(apply|tell|lift)-(decision|interim|appeal|ending|applied|told)-([0-9]{1,18})")
_PATHS_TO_CASE = {
    "appeal": (Appeal, "decision__case"),
    "told": (Told, "decision__case"),
    "applied": (Applied, "case"),
}
# The same words for one that is hidden, so that trying a key tells a second reviewer nothing.
_UNKNOWN = "That is not on your list. Reload the page to see what is."


@transaction.atomic
def tick(*, actor: User, project: Project, key: str) -> bool:
    """Return whether it was stored, and not there already."""
    require_moderator(actor, project)
    return _tick(actor, project, key, Source.HAND)


@transaction.atomic
def tick_as_seen(*, actor: User, project: Project, key: str) -> bool:
    """For a step that the server's state shows to be done. The caller has checked who may read that."""
    return _tick(actor, project, key, Source.SERVER)


@transaction.atomic
def untick(*, actor: User, project: Project, key: str) -> None:
    require_moderator(actor, project)
    kind, noun, number, case = _locked(actor, project, key, Source.HAND)
    applied = Applied.objects.filter(project=project, pk=number)
    if (kind, noun) == (Kind.TELL, "told"):
        changed = Told.objects.filter(pk=number).delete()[0]
    elif (kind, noun) == (Kind.LIFT, "applied"):
        changed = applied.exclude(lifted_at=None).update(lifted_at=None, lifted_by=None, lifted_source="")
    elif (kind, noun) == (Kind.APPLY, "applied") and case:
        if applied.exclude(lifted_at=None).exists():
            raise Refused("It has been ticked as lifted since. Untick that first.")
        changed = applied.delete()[0]
    else:
        raise Refused(_UNKNOWN)
    if changed:
        audit.record(actor, project, "step.unticked", **_about(case))


def _tick(actor: User, project: Project, key: str, source: Source) -> bool:
    kind, noun, number, case = _locked(actor, project, key, source)
    by = actor if source == Source.HAND else None
    history = steps.histories(project, [case.account_id])[case.account_id] if case else History()
    if (kind, noun) == (Kind.LIFT, "applied"):
        is_new = _lift(Applied.objects.get(pk=number), case, source, by)
    elif kind == Kind.APPLY and noun in (Told.About.DECISION, Told.About.INTERIM):
        is_new = _apply(project, history, noun, number, source, by)
    elif kind == Kind.TELL and noun in Told.About.values:
        is_new = _tell(actor, history, noun, number)
    else:
        raise Refused(_UNKNOWN)
    if is_new:
        audit.record(actor, project, "step.ticked" if by else "step.seen", **_about(case))
    return is_new


def _locked(actor: User, project: Project, key: str, source: Source) -> tuple[str, str, int, Case | None]:
    """The key's parts, and its case unless the account was erased."""
    if not (parts := _KEY.fullmatch(key)):
        raise Refused(_UNKNOWN)
    kind, noun, number = parts[1], parts[2], int(parts[3])
    model, path = _PATHS_TO_CASE.get(noun, (Decision, "case"))
    owner = "project" if model is Applied else f"{path}__project"
    row = model._default_manager.filter(pk=number, **{owner: project}).values_list(path)
    case = lock_case(project, found[0]) if (found := row.first()) and found[0] else None
    is_hidden = case and source == Source.HAND and case.account_id in finding.blind_to(actor, project)
    if is_hidden or not row.exists():  # read again, since it may have been unticked while the lock was awaited
        raise Refused(_UNKNOWN)
    return kind, noun, number, case


def _apply(project: Project, history: History, about: str, decision_id: int, source: Source, by: User | None) -> bool:
    spell = next(
        (each for each in history.spells if (steps.about(each), each.decision.pk) == (about, decision_id)), None
    )
    if not spell or not (effect := effects.of_spell(spell)):
        raise Refused(_UNKNOWN)
    if steps.is_applied(history, spell, effect):
        return False
    Applied.objects.create(project=project, case=spell.case, name=spell.name, source=source, by=by, **effect._asdict())
    return True


def _lift(applied: Applied, case: Case | None, source: Source, by: User | None) -> bool:
    if not (effect := effects.of_applied(applied)).lasts:
        raise Refused("A warning cannot be lifted.")
    if applied.lifted_at:
        return False
    # An account that was two before a merge can have the same effect twice.
    rows = Applied.objects.filter(case__account=case.account_id) if case else Applied.objects.filter(pk=applied.pk)
    live = rows.filter(lifted_at=None, **effect._asdict())
    return bool(live.update(lifted_at=timezone.now(), lifted_source=source, lifted_by=by))


def _tell(actor: User, history: History, about: str, number: int) -> bool:
    appeal = next((each for each in history.heard if each.pk == number), None) if about == Told.About.APPEAL else None
    if about == Told.About.APPEAL:
        spell = history.result_of(appeal) if appeal else None
    else:
        own = (each for each in history.spells if each.decision.pk == number)
        spell = next((each for each in own if about in (steps.about(each), Told.About.ENDING)), None)
    if not spell:
        raise Refused(_UNKNOWN)
    return Told.objects.get_or_create(decision=spell.decision, about=about, appeal=appeal, defaults={"by": actor})[1]


def _about(case: Case | None) -> dict[str, Any]:
    """With its case, the audit log keeps the event from a waiting second reviewer."""
    return {"case": case.pk} if case else {}
