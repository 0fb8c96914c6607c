from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Project
from apps.review.models.cases import BREACHES, Case, Decision, Outcome


class Measure(models.Model):
    """Something that the community does about a breach. Decisions cite it, so only its rank ever changes."""

    class Action(models.TextChoices):
        NONE = "none", "Nothing"
        WARN = "warn"
        LABEL = "label"
        SENSITIVE = "sensitive", "Mark as sensitive"
        FREEZE = "freeze"
        LIMIT = "limit"
        SUSPEND = "suspend"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=40)
    action = models.CharField(max_length=10, choices=Action)  # on the community's server
    label = models.CharField(max_length=128, blank=True)  # its value, if the action is a label
    needs_two = models.BooleanField(default=False)
    outcome = models.CharField(max_length=10, choices=Outcome)  # what it counts as in exports and totals
    rank = models.PositiveSmallIntegerField(default=1)  # 0 is the heaviest
    is_retired = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.CheckConstraint(name="a_measure_answers_a_breach", condition=Q(outcome__in=BREACHES)),
            models.CheckConstraint(
                name="the_heaviest_measures_need_two",
                condition=Q(needs_two=True) | ~(Q(rank=0) | Q(outcome="block") | Q(action="suspend")),
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def lasts(self) -> bool:
        """Whether it stays on the server until someone lifts it."""
        return self.action not in (self.Action.NONE, self.Action.WARN)


class Interim(models.Model):
    """A one-person measure that holds for a few days while a second review waits. It is in no export."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="+")
    decision = models.ForeignKey(Decision, models.CASCADE, related_name="+")  # the view that waits; has its author
    measure = models.ForeignKey(Measure, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    lapses_on = models.DateField()  # the first day on which it no longer holds
    ended_at = models.DateTimeField(null=True)  # when it was withdrawn, or its case closed
    is_withdrawn = models.BooleanField(default=False)

    @property
    def has_lapsed(self) -> bool:
        return self.lapses_on <= (self.ended_at or timezone.now()).date()

    @property
    def is_in_force(self) -> bool:
        return not self.ended_at and not self.has_lapsed


class Discussion(models.Model):
    """Begins when a case's two blind reviews differ."""

    case = models.OneToOneField(Case, models.CASCADE, related_name="+")
    first = models.ForeignKey(Decision, models.CASCADE, related_name="+")
    second = models.ForeignKey(Decision, models.CASCADE, related_name="+")
    third_called_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    settled_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # took up the other's view
    settlement = models.ForeignKey(Decision, models.CASCADE, null=True, related_name="+")  # what stood after that


class Remark(models.Model):
    discussion = models.ForeignKey(Discussion, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)
