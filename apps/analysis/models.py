from django.db import models

from apps.corpus.models import Item
from apps.taggers.models import Version


class FilledAnswer(models.Model):
    """An answer that was made only to judge a version by. It is never a pre-label, and is not exported."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="+", db_index=False)
    answer = models.JSONField()  # with the labels' names of that time
    is_out_of_fold = models.BooleanField()  # from a model that was trained without the item's fold, and thrown away
    job_number = models.BigIntegerField()  # so that a job which is tried again knows its own work

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "item"], name="one_filled_answer_per_version")]
