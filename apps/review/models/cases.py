from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.projects.models import Project, User
from apps.review.models.accounts import Account


class Rule(models.Model):
    """One of the community's rules."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    text = models.TextField()
    is_retired = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.text


class Proposal(models.Model):
    """A model's suggestion that a person look at an account. Only erasure ever changes it.

    `evidence`:
        posts: [{"post": id, "category": a rhetoric label or null}], two or more, the most telling first
        contrary: the same, for posts that speak against it
        baseline: the regression's sum for an average account, or null where the rhetoric classifier proposed
        contributions: [{"kind": "text" | "follows", "words": str, "weight": float, "account": followed key or null}],
            which with the baseline add up to the score's log-odds
        cautions: [str], such as thin data or unknown follows
        other_topics: [{"words": [str], "posts": count}]
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    model = models.CharField(max_length=300)  # its name and version
    score = models.FloatField()
    evidence = models.JSONField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"proposal {self.pk}"


class Outcome(models.TextChoices):
    NO_ACTION = "no-action", "No action"
    UNSURE = "unsure"
    WATCH = "watch"
    ENGAGE = "engage"
    MUTE = "mute"
    BLOCK = "block"


class Case(models.Model):
    class Stage(models.TextChoices):
        FIRST = "first", "First review"
        SECOND = "second", "Second review"
        APPEAL = "appeal", "Appeal"
        CLOSED = "closed", "Closed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    account = models.ForeignKey(Account, models.CASCADE, related_name="+")
    proposal = models.OneToOneField(Proposal, models.CASCADE, null=True, related_name="+")  # null: opened by hand
    opened_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    stage = models.CharField(max_length=10, choices=Stage, default=Stage.FIRST)
    claimed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)
    opened_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["account"], condition=~Q(stage="closed"), name="one_open_case_per_account")
        ]

    def __str__(self) -> str:
        return f"case {self.pk}"


class Decision(models.Model):
    """What a named moderator decided about an account's conduct."""

    class Status(models.TextChoices):
        PENDING = "pending", "Awaits a second review"
        STANDING = "standing"  # until `lapses_on`, if it has one
        SUPERSEDED = "superseded"  # by a second review or a later decision
        REVERSED = "reversed"

    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    stage = models.CharField(max_length=10, choices=Case.Stage)
    outcome = models.CharField(max_length=10, choices=Outcome)
    status = models.CharField(max_length=10, choices=Status)
    rule = models.ForeignKey(Rule, models.PROTECT, null=True, related_name="+")
    posts = models.JSONField(default=list)  # ids of the posts that broke the rule
    note = models.TextField(blank=True)
    lapses_on = models.DateField(null=True)
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.outcome} in case {self.case_id}"


class Appeal(models.Model):
    decision = models.ForeignKey(Decision, models.CASCADE, related_name="+")
    recorded_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    grounds = models.TextField()
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"appeal against decision {self.decision_id}"
