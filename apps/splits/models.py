"""Items are named by their ids in files, so that a split outlives an import that is undone and made again."""

from django.db import models
from django.utils import timezone

from apps.jobs.models import Job
from apps.projects.models import Project


class Publication(models.Model):
    """That a release was made, and with which options. It stays when the release is deleted: copies may be out."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=80)
    sha256 = models.CharField(max_length=64)
    options = models.JSONField()  # as `drawing.Plan`
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "at"], name="publication_by_time")]

    def __str__(self) -> str:
        return self.name


class Placement(models.Model):
    """The split that an item was released in, and keeps."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=255)
    split = models.CharField(max_length=5)
    at = models.DateTimeField()  # of the release that decided it
    # Releases that were drawn independently of each other may disagree. The latest then decides.
    is_contested = models.BooleanField(default=False)
    was_tested = models.BooleanField(default=False)  # some release has it in test

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_split_per_item")]

    def __str__(self) -> str:
        return f"{self.key} in {self.split}"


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
