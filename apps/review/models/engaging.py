from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Project
from apps.review.models.cases import Case, Rule


class Engagement(models.Model):
    """The talk that follows a decision to engage. The row is made when a moderator first does something about it."""

    class Outcome(models.TextChoices):
        """How the talk went. It is no decision, and changes none."""

        UNDERSTOOD = "understood", "They understood"
        CHANGED = "changed", "They changed or removed the posts"
        NO_ANSWER = "no-answer", "No answer"
        WENT_BADLY = "went-badly", "It went badly"

    # Of the case and not of its decision, which an appeal may replace with a softer one while the talk goes on.
    case = models.OneToOneField(Case, models.CASCADE, primary_key=True, related_name="+")
    taken_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    outcome = models.CharField(max_length=10, choices=Outcome, blank=True)
    ended_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.CheckConstraint(
                name="an_outcome_has_an_author",
                condition=Q(outcome="") | Q(ended_by__isnull=False, ended_at__isnull=False),
            )
        ]


class LogEntry(models.Model):
    """A moderator's note of something that was said in an engagement."""

    class Kind(models.TextChoices):
        SAID = "said", "We said"
        HEARD = "heard", "They said"

    engagement = models.ForeignKey(Engagement, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    day = models.DateField()  # on which it was said
    text = models.TextField()
    at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=0)  # number of corrections; a form with an older one is stale


class Reply(models.Model):
    """Words that the team wrote, for a moderator to copy. Doubleread ships none, generates none and sends none."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    rule = models.ForeignKey(Rule, models.CASCADE, null=True, related_name="+")  # as it was worded then; null: any
    category = models.CharField(max_length=200, blank=True)  # a rhetoric label, as it was named then; blank: any
    text = models.TextField()
    author = models.ForeignKey(User, models.PROTECT, related_name="+")  # who saved it last
    at = models.DateTimeField(default=timezone.now)
    revision = models.PositiveIntegerField(default=0)


class Rewording(models.Model):
    """A retired rule, and its latest wording."""

    former = models.OneToOneField(Rule, models.CASCADE, primary_key=True, related_name="+")
    latest = models.ForeignKey(Rule, models.CASCADE, related_name="+")
