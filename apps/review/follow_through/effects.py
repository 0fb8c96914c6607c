"""What a measure does outside Doubleread. Two measures with the same effect are one and the same on the server."""

from typing import NamedTuple

from django.db.models import Case, F, Q, QuerySet, Value, When
from django.db.models.functions import Coalesce
from django.utils import timezone

from apps.review.measures.holding import Spell
from apps.review.models import Applied, Decision, Measure
from apps.review.models.cases import EXPORTED

_Action = Measure.Action


class Effect(NamedTuple):
    action: str
    label: str = ""

    def __str__(self) -> str:
        """As in a server's state."""
        return f"{self.action}:{self.label}" if self.label else self.action

    @property
    def lasts(self) -> bool:
        """A warning is given once, and cannot be lifted."""
        return self.action != _Action.WARN

    @property
    def is_a_list(self) -> bool:
        """Whether it is applied through an exported list, and not on the server's admin pages."""
        return self.action in EXPORTED


def of_spell(spell: Spell) -> Effect | None:
    if spell.measure and spell.measure.action != _Action.NONE:
        return Effect(spell.measure.action, spell.measure.label)
    return Effect(spell.outcome) if spell.outcome in EXPORTED else None


def of_applied(applied: Applied) -> Effect:
    return Effect(applied.action, applied.label)


def standing() -> QuerySet:
    """Every project's decisions in force that have an effect, with its `action` and `label`: `of_spell` in SQL."""
    acts = Q(measure__isnull=False) & ~Q(measure__action=_Action.NONE)
    action = Case(When(acts, then=F("measure__action")), default=F("outcome"))
    in_force = Decision.objects.filter(status=Decision.Status.STANDING, lapses_on__gt=timezone.localdate())
    with_effect = in_force.filter(acts | Q(outcome__in=EXPORTED))
    return with_effect.annotate(action=action, label=Coalesce("measure__label", Value("")))
