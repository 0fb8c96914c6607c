from django.db import models
from django.utils import timezone

from apps.corpus.models import Item
from apps.projects.models import User


class Ruling(models.Model):
    """What an adjudicator did with an item. Rulings are only added; the latest one stands."""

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
    revision = models.PositiveIntegerField(default=0)  # the item's, once this ruling was made
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    outcome = models.CharField(max_length=20, choices=Outcome)
    answer = models.JSONField(null=True)
    replaced = models.JSONField(null=True)  # the final until then
    reason = models.CharField(max_length=20, choices=Reason, blank=True)
    note = models.TextField(blank=True)
    at = models.DateTimeField(null=True, default=timezone.now)

    def __str__(self) -> str:
        return f"{self.item_id} {self.outcome}"


class Comment(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    at = models.DateTimeField(null=True, default=timezone.now)

    def __str__(self) -> str:
        return f"comment on {self.item_id}"
