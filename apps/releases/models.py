from django.db import models
from django.utils import timezone

from apps.jobs.models import Job
from apps.projects.models import Project


class Release(models.Model):
    """A frozen copy of a project's finals and disputes. Neither the row nor its zip is ever changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    job = models.OneToOneField(Job, models.RESTRICT, related_name="+")  # so a job run twice makes one release
    name = models.CharField(max_length=80)
    file = models.CharField(max_length=100)  # its name in the default storage
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    manifest = models.JSONField()  # a copy of the zip's, so that a list opens no file
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "exchange_release"
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_release_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def file_name(self) -> str:
        return f"{self.project.slug}-{self.name}.zip"
