from django.db import models
from django.utils import timezone

from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Project


class OutOfFold(models.Model):
    """What a tagger that had not learned from an item's final answered on it, in the latest search for doubts.

    Labels may have been renamed or merged since, so resolve their names through `LabelSet`.
    """

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="out_of_fold")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    answer = models.JSONField()
    score = models.FloatField()
    tagger = models.CharField(max_length=200)


class Doubt(models.Model):
    """A final that the tagger confidently contradicts. It holds only while the item still has that final."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    final = models.JSONField()  # the answer that is doubted
    answer = models.JSONField()
    score = models.FloatField()
    tagger = models.CharField(max_length=200)
    raised_at = models.DateTimeField(default=timezone.now)  # by the first search that doubted this final
    dismissed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
