import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.core.entity_types import spelt_as
from apps.corpus.models import Item
from apps.jobs import folders
from apps.jobs.models import Job
from apps.projects.models import Project


class Version(models.Model):
    """The result of one training. Its weights never change."""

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
    edition = models.PositiveIntegerField(default=0)  # raised to put all its predictions out of date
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

    @cached_property
    def labels_by_type(self) -> dict[str, str]:
        """Today's label for each of its types that has one. A label may have been added since the training."""
        names = {name: name for name in self.project.question.label_names} | self.project.question.current_names
        spelt = {each: spelt_as(list(names), each) for each in self.types}
        return {each: names[name] for each, name in spelt.items() if name in names}

    @property
    def types_left_out(self) -> list[str]:
        return [each for each in self.types if each not in self.labels_by_type]

    @property
    def stamp(self) -> str:
        """What shapes its predictions today, besides the gazetteer. One with another stamp is out of date.

        A rename or a merge leaves it as it is, since those rewrite the stored predictions.
        """
        if not (self.types or self.edition):
            return ""
        return hashlib.sha256(json.dumps([self.edition, self.types_left_out]).encode()).hexdigest()[:12]


class Prediction(models.Model):
    """An item's current pre-label. An annotation keeps its own copy of the one that was on screen."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True)
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")  # null: from a file
    tagger = models.CharField(max_length=200)
    number = models.IntegerField(null=True)
    answer = models.JSONField()
    score = models.FloatField(null=True)
    matches = models.JSONField(default=list)  # of the gazetteer: the evidence, and how to tell that it is out of date
    stamp = models.CharField(max_length=12, default="", db_default="")  # its version's, when it was made
    layer = models.PositiveIntegerField(default=0, db_default=0)  # see `imported`

    def __str__(self) -> str:
        return f"{self.tagger} on {self.item_id}"

    def as_json(self) -> dict[str, Any]:
        """Shaped as in the native file."""
        fields = {"tagger": self.tagger, **self.answer, "score": self.score, "version": self.number}
        return {key: value for key, value in fields.items() if value is not None}


class FormerPrediction(models.Model):
    """One that is not the item's pre-label and still matters: it came from a file, or its version is scored on it."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")  # null: from a file
    tagger = models.CharField(max_length=200)
    number = models.IntegerField(null=True)
    answer = models.JSONField()
    score = models.FloatField(null=True)
    layer = models.PositiveIntegerField(default=0)  # see `imported`
    hidden_by = models.PositiveIntegerField(null=True)  # the layer that replaced it; it is kept only for an undo
    set_aside_at = models.DateTimeField(null=True)  # null: it never was the pre-label

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "version"], name="one_former_prediction_per_version")]

    def __str__(self) -> str:
        return f"{self.tagger} on {self.item_id}"
