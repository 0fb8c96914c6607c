from django.db import models
from django.utils import timezone

from apps.people.models import User
from apps.projects.models import Project
from apps.review.models.cases import Decision, Outcome


class Erasure(models.Model):
    """The digest of something erased, by which imports recognise and skip it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)  # of a name, or of a post's id or address
    at = models.DateTimeField(default=timezone.now)  # what the account posts later is new conduct
    left_traces = models.BooleanField(default=False)  # in the database's file, until that has been rewritten

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="each_erasure_once")]


class ErasureRequest(models.Model):
    """A request to erase a blocked account. A block takes two moderators, so undoing it takes two people too."""

    block = models.OneToOneField(Decision, models.CASCADE, primary_key=True, related_name="+")
    asked_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)


class ErasedMeasure(models.Model):
    """An erased account's mute or block, which the platform still applies. Whoever has the name can look it up."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    digests = models.JSONField()  # of its names
    outcome = models.CharField(max_length=10, choices=Outcome)
    tier = models.PositiveSmallIntegerField(default=1)  # it has a row for each tier of the export that it was in
    ends_on = models.DateField()  # the first day on which it no longer holds

    @property
    def is_in_force(self) -> bool:
        return self.ends_on > timezone.localdate()
