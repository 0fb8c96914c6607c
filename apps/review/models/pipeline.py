from pathlib import Path
from typing import Any

from django.db import models
from django.utils import timezone

from apps.jobs import folders
from apps.jobs.models import Job
from apps.projects.models import Project

# A file of the account model. It names followed accounts and erasure rewrites it, so workers must not cache it.
REGRESSION_FILE = "regression.json"


class Setup(models.Model):
    """A review project's own settings."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    language = models.CharField(max_length=10, default="en")
    threshold = models.FloatField(default=0.9)
    base_rate = models.FloatField(default=0.01)  # the share of accounts that the operator takes to be true cases
    retention_days = models.PositiveIntegerField(default=90)  # from import, unless a case or measure needs them
    rhetoric = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")  # whose classifier is used
    # Shown in place of the list's size, a change in which would reveal whether one person is on it.
    comparison_given_at = models.DateTimeField(null=True)
    posts_mapping = models.JSONField(null=True)  # how the last file's columns were read, as `ReadOptions.remembered`

    @classmethod
    def of(cls, project: Project) -> "Setup":
        return cls.objects.get_or_create(project=project)[0]

    @classmethod
    def lock(cls, project: Project) -> "Setup":
        """Makes imports, erasures, expiry and sampling take turns, so that none writes what another has removed."""
        cls.of(project)
        return cls.objects.select_for_update(no_key=True).get(project=project)


class PostsUpload(models.Model):
    """A file of posts that waits on the preview page. Its own name is not kept, since it may be an account's."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    file = models.CharField(max_length=100)  # in the storage
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # its latest import
    created_at = models.DateTimeField(default=timezone.now)


class FittedModel(models.Model):
    """The result of one job. A project's newest one is in use."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    number = models.PositiveIntegerField()
    key = models.UUIDField(unique=True)
    saw_erased = models.BooleanField(default=False)  # learned from an account that has since been erased
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        abstract = True
        ordering = ["-number"]

    @property
    def stored_as(self) -> str:
        return f"review/{self.key.hex}"

    @property
    def folder(self) -> Path:
        """Its cacheable files on this machine, fetched from the storage if need be."""
        return folders.fetch(self.stored_as, uncached=[REGRESSION_FILE])


class TopicModel(FittedModel):
    # [{"id", "words": [str], "posts": count, "samples": [ids of listed training accounts' posts]}]
    topics = models.JSONField()
    coherence = models.JSONField()  # [[number of topics, mean coherence], ...] of the sweep
    posts = models.PositiveIntegerField()  # that it was fitted on

    def __str__(self) -> str:
        return f"topic model v{self.number}"


class AccountModel(FittedModel):
    """The signal classifier and the logistic regression on top of it.

    `evaluation`, all on test accounts:
        accounts: {"test": n, "listed": listed among the test accounts}
        rows: [{"name", "auc", "precision", "recall", "f1", "f1_ci": [low, high]}], the paper's Table 2, cut at 0.5
        mcnemar: [{"first", "second", "p"}]
        curve: [{"threshold", "found", "precision", "recall", "comparison": [false alarms, n], "control": [same]}]
        warnings: [str]
    """

    topic_model = models.ForeignKey(TopicModel, models.PROTECT, related_name="+")
    topic = models.PositiveIntegerField()  # the first that was chosen
    more_topics = models.JSONField(default=list)
    base = models.CharField(max_length=500)
    settings = models.JSONField()
    evaluation = models.JSONField()

    def __str__(self) -> str:
        return f"account model v{self.number}"

    @property
    def topics(self) -> list[int]:
        return [self.topic, *self.more_topics]


class Funnel(models.Model):
    """How many accounts each condition held back, as things stood at the end of one run of proposing."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    model = models.CharField(max_length=300)  # its name and version
    threshold = models.FloatField(null=True)  # null where the rhetoric classifier proposed
    counts = models.JSONField()  # by `pipeline.funnel.Step`, each account under one
    guard = models.JSONField(null=True)  # a `pipeline.funnel.GuardCheck`, once an account has called for one
    at = models.DateTimeField(default=timezone.now)


def measured_point(evaluation: dict[str, Any], threshold: float) -> dict[str, Any] | None:
    """The curve's nearest point at or below the threshold, which can only overstate the false alarms."""
    points = [point for point in evaluation["curve"] if point["threshold"] <= threshold + 1e-9]
    return max(points, key=lambda point: point["threshold"], default=None)
