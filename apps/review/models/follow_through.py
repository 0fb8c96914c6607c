"""What has been done about decisions, outside Doubleread. What is left to do is never stored, only derived."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Project
from apps.review.models.cases import Appeal, Case, Decision


class Source(models.TextChoices):
    HAND = "hand"
    SERVER = "server"
    # Nobody has said either way: it was decided before this list existed, or erased before anyone ticked it.
    UNKNOWN = "unknown"


class Applied(models.Model):
    """An action that was put on an account. It outlasts its decision for as long as a later one asks for the same."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, null=True, related_name="+")  # null: the account was erased
    name = models.CharField(max_length=40)  # the measure's
    action = models.CharField(max_length=10)  # the measure's, or else "mute" or "block" for the exported lists
    label = models.CharField(max_length=128, blank=True)
    source = models.CharField(max_length=10, choices=Source)
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    lifted_source = models.CharField(max_length=10, choices=Source, blank=True)
    lifted_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    lifted_at = models.DateTimeField(null=True)
    digests = models.JSONField(default=list)  # of an erased account's names
    ends_on = models.DateField(null=True)  # for an erased account, the first day on which it no longer holds

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="an_erased_accounts_action_ends", condition=Q(case__isnull=False) | Q(ends_on__isnull=False)
            )
        ]


class Told(models.Model):
    """A statement that a moderator sent to the person concerned."""

    class About(models.TextChoices):
        DECISION = "decision"
        INTERIM = "interim"  # the measure that held while `decision` waited
        APPEAL = "appeal"  # whose result is `decision`, be it kept, reversed or the softer one
        ENDING = "ending"  # of a measure that stopped early, with nothing in its place

    decision = models.ForeignKey(Decision, models.CASCADE, related_name="+")
    about = models.CharField(max_length=10, choices=About)
    appeal = models.OneToOneField(Appeal, models.CASCADE, null=True, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # null: from before this list existed
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["decision", "about"], condition=Q(appeal=None), name="each_told_once")
        ]


class StateReading(models.Model):
    """How the last reading of the server's state went."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    at = models.DateTimeField()
    unreadable = models.JSONField(default=list)  # ids of the accounts whose state the server would not give
    failure = models.TextField(blank=True)


class DailyMail(models.Model):
    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    is_wanted = models.BooleanField(default=False)
    sent_at = models.DateTimeField(null=True)
