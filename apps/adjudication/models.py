from django.db import models
from django.utils import timezone

from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project
from apps.repeats import attempts


class Ruling(models.Model):
    """What an adjudicator did with an item. Rulings are never edited or deleted; the latest one is in force."""

    class Outcome(models.TextChoices):
        SETTLED = "settled", "settled it"
        DISCARDED = "discarded", "discarded it"
        REOPENED = "reopened", "reopened it"
        RETURNED = "returned", "dismissed the flag"

    class Reason(models.TextChoices):
        MISREADING = "misreading", "Misreading"
        AMBIGUOUS = "ambiguous", "Ambiguous"
        GUIDELINES = "guidelines", "Gap in the guidelines"

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField(default=0)  # `Item.revision` just after this ruling
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=20, choices=Outcome)
    answer = models.JSONField(null=True)
    replaced = models.JSONField(null=True)  # the final before this ruling
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    note = models.TextField(blank=True)
    as_example = models.BooleanField(default=False)
    attempt = models.CharField(max_length=attempts.MAX_LENGTH, blank=True)  # idempotency key of its last request
    at = models.DateTimeField(null=True, default=timezone.now)


class RulingDraft(models.Model):
    """An unfinished ruling: shown to its author alone, until anyone settles, discards or reopens the item."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    by = models.ForeignKey(User, models.CASCADE, related_name="+")
    revision = models.PositiveIntegerField()  # `Item.revision` as it was on screen
    answer = models.JSONField(null=True)
    decided = models.JSONField(default=list)  # the keys of the differences that are settled
    reason = models.CharField(max_length=20, choices=Ruling.Reason, blank=True)
    note = models.TextField(blank=True)
    as_example = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "by"], name="one_ruling_draft_per_item_and_person")]


class Comment(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(null=True, default=timezone.now)


class Settlement(models.Model):
    """One use of a rule on a project's disputes. Each final that it made has its number in `Final.settlement`."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    rule = models.CharField(max_length=20)  # one of `Final.RULES`
    questions = models.JSONField(default=dict)  # by key, the rule that each got: majority, where `rule` did not suit
    items = models.PositiveIntegerField(default=0)  # how many it settled. Some may have been overruled since
    by = models.ForeignKey(User, models.PROTECT, related_name="+")  # who declared the rule, and ruled on no item
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    undone_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="each_settlement_once")]
