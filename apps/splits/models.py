"""The record of past splits. Items are named by their ids in files, which can outlive their rows."""

from django.db import models
from django.utils import timezone

from apps.jobs.models import Job
from apps.projects.models import Project


class Publication(models.Model):
    """The splits of a release. It stays when the release is deleted: copies may be out."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=80)
    sha256 = models.CharField(max_length=64)
    options = models.JSONField()  # as `assignment.SplitOptions`
    # Item ids by split. It may leave out items that an earlier row has in the same split. All are in one row, since
    # writing a row per item would keep annotators waiting.
    splits = models.JSONField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "at"], name="publication_by_time")]


class Holdout(models.Model):
    """What one training was given, and what was kept from it. Each is a list of items' ids."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    options = models.JSONField()  # as `assignment.SplitOptions`
    finals = models.JSONField()
    dev = models.JSONField()  # among `finals`
    texts = models.JSONField()  # without a final
    test = models.JSONField()


class Removal(models.Model):
    """Items that an undo took away after a release or a training. Their texts may come back under other ids."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    # The project's latest `Publication` and `Holdout` at the time, or 0.
    last_publication = models.BigIntegerField()
    last_holdout = models.BigIntegerField()
    texts = models.JSONField()  # by an item's id, its `assignment.text_digest` in hexadecimal

    def follows(self, record: Publication | Holdout) -> bool:
        return record.pk <= (self.last_holdout if isinstance(record, Holdout) else self.last_publication)
