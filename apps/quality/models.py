from django.db import models
from django.utils import timezone

from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.models import Question


class OutOfFold(models.Model):
    """What a tagger that had not learned from an item's final answered on it, in the question's latest search.

    Labels may have been renamed or merged since, so resolve their names through `LabelSet`.
    """

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    answer = models.JSONField()
    score = models.FloatField()
    tagger = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "question"], name="one_out_of_fold_answer")]


class Doubt(models.Model):
    """A final's value that the question's tagger confidently contradicts. It holds while the final has that value."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    final = models.JSONField()  # the whole answer, of which this question's value is doubted
    answer = models.JSONField()
    score = models.FloatField()
    tagger = models.CharField(max_length=200)
    raised_at = models.DateTimeField(default=timezone.now)  # by the first search that doubted this final
    dismissed_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "question"], name="one_doubt_per_question")]
