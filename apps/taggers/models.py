from pathlib import Path
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.corpus.models import Item
from apps.jobs import folders
from apps.jobs.models import Job
from apps.projects.models import Project


class Version(models.Model):
    """The result of one training. Only its two flags ever change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")  # so a job run twice makes one version
    number = models.PositiveIntegerField()
    key = models.UUIDField(unique=True)
    tagger = models.CharField(max_length=40)
    base = models.CharField(max_length=500)
    settings = models.JSONField(default=dict)
    seed = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=64)  # of the finals that it was given
    learned_from = models.PositiveIntegerField()
    method = models.TextField()
    scores = models.JSONField(null=True)  # on held-out finals
    losses = models.JSONField(default=list)
    types = models.JSONField(default=list)  # the span labels that it can give by itself
    saw_erased = models.BooleanField(default=False)  # learned from posts of an account that has since been erased
    is_active = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="version_numbers_are_unique"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_active=True), name="one_active_version"),
        ]

    def __str__(self) -> str:
        return f"{self.tagger} v{self.number}"

    @property
    def stored_as(self) -> str:
        return f"taggers/{self.key.hex}"

    @property
    def folder(self) -> Path:
        """Its files on this machine, fetched from the storage if need be."""
        return folders.fetch(self.stored_as)


class Prediction(models.Model):
    """An item's current pre-label. An annotation keeps its own copy of the one that was on screen."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True)
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")  # null: from a file
    tagger = models.CharField(max_length=200)
    number = models.IntegerField(null=True)
    answer = models.JSONField()
    score = models.FloatField(null=True)
    matches = models.JSONField(default=list)  # of the gazetteer: the evidence, and how to tell that it is out of date

    def __str__(self) -> str:
        return f"{self.tagger} on {self.item_id}"

    def as_json(self) -> dict[str, Any]:
        """Shaped as in the native file."""
        fields = {"tagger": self.tagger, **self.answer, "score": self.score, "version": self.number}
        return {key: value for key, value in fields.items() if value is not None}
