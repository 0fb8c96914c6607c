"""Items are named by their ids in files, so that a split outlives an import that is undone and made again."""

from django.db import models
from django.utils import timezone

from apps.jobs.models import Job
from apps.projects.models import Project


class Publication(models.Model):
    """That a release was made, and with which splits. It stays when the release is deleted: copies may be out."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=80)
    sha256 = models.CharField(max_length=64)
    options = models.JSONField()  # as `drawing.Plan`
    # By split, the ids of its items, though it may leave out those that an earlier row has in the same split. In one
    # row, since writing one for each item would keep annotators waiting.
    splits = models.JSONField()
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "at"], name="publication_by_time")]

    def __str__(self) -> str:
        return self.name


class Holdout(models.Model):
    """What one training was given, and what was kept from it. Each is a list of items' ids."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    options = models.JSONField()  # as `drawing.Plan`
    finals = models.JSONField()
    dev = models.JSONField()  # among `finals`
    texts = models.JSONField()  # without a final
    test = models.JSONField()

    def __str__(self) -> str:
        return f"holdout of job {self.job_id}"
