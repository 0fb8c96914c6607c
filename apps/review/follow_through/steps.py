"""What is left to apply, to tell and to lift.

Applying and lifting are the difference between the effects of the measures in force and the effects that were ticked as
applied. So a measure that ended unapplied, a renewal and a confirmed interim measure leave nothing to do.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from django.db.models import QuerySet
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Project
from apps.review.data import digests
from apps.review.follow_through import effects, finding
from apps.review.follow_through.effects import Effect
from apps.review.measures.holding import Ending, Spell, spells
from apps.review.models import Account, Appeal, Applied, Case, Source, Told
from apps.review.models.cases import BREACHES

_About = Told.About
_CUT_SHORT = (Ending.REPLACED, Ending.CLOSED, Ending.WITHDRAWN)  # an appeal's result has a statement of its own


class Kind(StrEnum):
    APPLY = "apply"
    TELL = "tell"
    LIFT = "lift"


@dataclass(frozen=True)
class Step:
    kind: Kind
    key: str  # by which it is ticked
    since: date
    spell: Spell | None  # none for an erased account
    effect: Effect | None = None
    applied: Applied | None = None  # what is to be lifted
    about: str = ""  # what is to be told
    appeal: Appeal | None = None

    @property
    def case(self) -> Case | None:
        return self.spell.case if self.spell else None

    @property
    def account(self) -> Account | None:
        return self.spell.account if self.spell else None


@dataclass
class History:
    """One account's, each list oldest first."""

    spells: list[Spell] = field(default_factory=list)
    applied: list[Applied] = field(default_factory=list)
    told: list[Told] = field(default_factory=list)
    heard: list[Appeal] = field(default_factory=list)

    def result_of(self, appeal: Appeal) -> Spell | None:
        decision_id = appeal.softened_to_id or appeal.decision_id
        return next((each for each in self.spells if each.decision.pk == decision_id and not each.interim), None)


def steps_for(user: User, project: Project, account_id: int | None = None) -> list[Step]:
    """Those that this person may see, oldest first."""
    accounts = finding.unsettled(project) if account_id is None else {account_id}
    found = steps_of(project, accounts and accounts - finding.blind_to(user, project))
    return sorted([*found, *(_of_erased(project) if account_id is None else ())], key=lambda step: step.since)


def waiting_count(user: User, project: Project) -> int:
    return len(steps_for(user, project))


def steps_of(project: Project, accounts: Collection[int]) -> list[Step]:
    found: list[Step] = []
    for history in histories(project, accounts).values():
        found += [*_to_apply(history), *(list(_to_tell(history)) or _ending_to_tell(history)), *_to_lift(history)]
    return found


def histories(project: Project, accounts: Collection[int]) -> dict[int, History]:
    found = defaultdict[int, History](History)
    if not accounts:
        return found
    chosen: QuerySet = finding.accounts_among(project, accounts)
    for spell in spells(project, accounts=chosen):
        found[spell.case.account_id].spells.append(spell)
    account_of = {spell.case.pk: account for account, history in found.items() for spell in history.spells}
    for applied in Applied.objects.filter(case__account__in=chosen).order_by("pk"):
        if applied.case_id in account_of:
            found[account_of[applied.case_id]].applied.append(applied)
    of_decision = {spell.decision.pk: history for history in found.values() for spell in history.spells}
    for told in Told.objects.filter(decision__case__account__in=chosen).order_by("pk"):
        if told.decision_id in of_decision:
            of_decision[told.decision_id].told.append(told)
    for appeal in Appeal.objects.filter(decision__case__account__in=chosen).exclude(result="").order_by("pk"):
        if appeal.decision_id in of_decision:
            of_decision[appeal.decision_id].heard.append(appeal)
    return found


def about(spell: Spell) -> str:
    return _About.INTERIM if spell.interim else _About.DECISION


def is_applied(history: History, spell: Spell, effect: Effect) -> bool:
    alike = [each for each in history.applied if effects.of_applied(each) == effect and not each.lifted_at]
    if effect.lasts:
        return bool(alike)
    # A new case about the same posts renews a warning. One about other posts is another warning.
    cases = {each.case_id for each in alike}
    warned_of = {post for each in history.spells if each.case.pk in cases for post in _cited(each)}
    return spell.case.pk in cases or warned_of.issuperset(_cited(spell))


def _cited(spell: Spell) -> list[int | str]:
    return [*spell.decision.posts, *spell.decision.private_posts]


def _to_apply(history: History) -> Iterator[Step]:
    wanted = {effects.of_spell(spell): spell for spell in history.spells if spell.is_in_force}
    for effect, spell in wanted.items():
        if effect and not is_applied(history, spell, effect):
            yield Step(Kind.APPLY, f"apply-{about(spell)}-{spell.decision.pk}", spell.started_at.date(), spell, effect)


def _to_lift(history: History) -> Iterator[Step]:
    wanted = {effects.of_spell(spell) for spell in history.spells if spell.is_in_force}
    for effect, applied in {effects.of_applied(each): each for each in history.applied if not each.lifted_at}.items():
        if effect.lasts and effect not in wanted:
            ended = [(each.ended_on, each) for each in history.spells if effects.of_spell(each) == effect]
            since, last = max(((day, each) for day, each in reversed(ended) if day), key=lambda pair: pair[0])
            yield Step(Kind.LIFT, f"lift-applied-{applied.pk}", since, last, effect, applied)


def _to_tell(history: History) -> Iterator[Step]:
    told = {(each.about, each.appeal_id or each.decision_id) for each in history.told}
    results = [(appeal, spell) for appeal in history.heard if (spell := history.result_of(appeal))]
    # Only the last appeal of a case, whose statement gives the decision too.
    for appeal, spell in {spell.case.pk: (appeal, spell) for appeal, spell in results}.values():
        if appeal.heard_at and (_About.APPEAL, appeal.pk) not in told:
            key = f"tell-appeal-{appeal.pk}"
            yield Step(Kind.TELL, key, appeal.heard_at.date(), spell, about=_About.APPEAL, appeal=appeal)
    heard = [spell for _, spell in results]
    applied_in = {each.case_id for each in history.applied if each.source != Source.UNKNOWN}
    for spell in history.spells:
        # Someone who has sat out a measure is still owed the reasons for it.
        was_felt = spell.why_ended == Ending.LAPSED and spell.case.pk in applied_in and not spell.interim
        is_owed = spell.outcome in BREACHES and (spell.is_in_force or was_felt) and spell not in heard
        if is_owed and (about(spell), spell.decision.pk) not in told:
            key = f"tell-{about(spell)}-{spell.decision.pk}"
            yield Step(Kind.TELL, key, spell.started_at.date(), spell, about=about(spell))


def _ending_to_tell(history: History) -> Iterator[Step]:
    """The last that the person heard was of a measure which has since stopped early."""
    if not history.told or not (last := history.told[-1]).by_id:
        return
    # Not always the last tick: a stale page, or an untick, can put the decision's after it.
    if any((each.about, each.decision_id) == (_About.ENDING, last.decision_id) for each in history.told):
        return
    for spell in history.spells:
        is_the_one = spell.decision.pk == last.decision_id and bool(spell.interim) == (last.about == _About.INTERIM)
        if is_the_one and spell.ended_on and spell.why_ended in _CUT_SHORT and spell.outcome in BREACHES:
            later = history.spells[history.spells.index(spell) + 1 :]
            if not any(each.outcome in BREACHES and each.is_in_force for each in later):
                yield Step(Kind.TELL, f"tell-ending-{last.decision_id}", spell.ended_on, spell, about=_About.ENDING)


def _of_erased(project: Project) -> Iterator[Step]:
    due = Applied.objects.filter(project=project, case=None, lifted_at=None, ends_on__lte=timezone.localdate())
    if not (rows := list(due.order_by("pk"))):
        return
    # An erased account can come back, and lifting its old measure would then lift the new one.
    standing = effects.standing().filter(case__project=project)
    wanted = standing.values_list("action", "label", "case__account__key", "case__account__handle")
    held = {(Effect(*row[:2]), digests.of_name(project, name)) for row in wanted for name in row[2:] if name}
    for applied in rows:
        effect = effects.of_applied(applied)
        if applied.ends_on and not any((effect, digest) in held for digest in applied.digests):
            yield Step(Kind.LIFT, f"lift-applied-{applied.pk}", applied.ends_on, None, effect, applied)
