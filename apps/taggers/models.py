import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

from django.db import models
from django.db.models import Min, OuterRef, Q
from django.utils import timezone

from apps.core.entity_types import spelt_as
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs import folders
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.questions.models import Question


class Version(models.Model):
    """The result of one training. Its weights never change."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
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
    types = models.JSONField(default=list)  # the entity types that it can find, for a span tagger
    saw_erased = models.BooleanField(default=False)  # learned from posts of an account that has since been erased
    is_active = models.BooleanField(default=False)
    is_refitted = models.BooleanField(default=False, db_default=False)  # replaced by itself as finals arrive
    is_interim = models.BooleanField(default=False, db_default=False)  # made in that way, and deleted when outdated
    edition = models.PositiveIntegerField(default=0)  # raised to put all its predictions out of date
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="version_numbers_are_unique"),
            models.UniqueConstraint(fields=["question"], condition=Q(is_active=True), name="one_active_version"),
            models.CheckConstraint(condition=Q(is_refitted=False) | Q(is_active=True), name="refitted_is_active"),
        ]

    def __str__(self) -> str:
        return f"{self.tagger} v{self.number}"

    @cached_property
    def focused_project(self) -> Project:
        return self.project.about(self.question.key)

    @cached_property
    def line(self) -> int:
        """The number of the first version of its tagger and base model. A line has one prediction on an item."""
        kin = Version.objects.filter(question=self.question_id, tagger=self.tagger, base=self.base)
        return kin.aggregate(first=Min("number", default=self.number))["first"]

    @property
    def is_prompted(self) -> bool:
        """Whether it is a language model with a prompt. It has no weights here, and each answer may cost money."""
        return self.tagger == "llm"

    def require_trained(self) -> None:
        if self.is_prompted:
            raise Refused(
                f"{self} is a language model, which answers only in the runs that a manager starts under Taggers › "
                "Prompt. For this, train another tagger or make one the active tagger."
            )

    @property
    def stored_as(self) -> str:
        return f"taggers/{self.key.hex}"

    @property
    def folder(self) -> Path:
        """Its files on this machine, fetched from the storage if need be."""
        return folders.fetch(self.stored_as)

    @cached_property
    def labels_by_type(self) -> dict[str, str]:
        """The project's label for each of its types that has one. A label may have been added since the training."""
        names = {name: name for name in self.question.label_names} | self.question.current_names
        spelt = {each: spelt_as(list(names), each) for each in self.types}
        return {each: names[name] for each, name in spelt.items() if name in names}

    @property
    def types_left_out(self) -> list[str]:
        return [each for each in self.types if each not in self.labels_by_type]

    @property
    def cache_key(self) -> str:
        """Changes when its predictions would, the gazetteer aside. A prediction with another key is out of date.

        Renaming or merging labels leaves it as it is, since those rewrite the stored predictions.
        """
        if not (self.types or self.edition):
            return ""
        return hashlib.sha256(json.dumps([self.edition, self.types_left_out]).encode()).hexdigest()[:12]


class BasePrediction(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")  # null: from a file
    tagger = models.CharField(max_length=200)
    number = models.IntegerField(null=True)  # of the version, here or in the file
    answer = models.JSONField()
    score = models.FloatField(null=True)
    probabilities = models.JSONField(null=True)  # by label
    rationale = models.TextField(null=True)  # noqa: DJ001 (null takes no room)
    # 0 if made here, or else its place among the item's predictions under this name in the file, from 1. A file may
    # use the name of a tagger that was trained here, or hold two versions of one tagger.
    position = models.PositiveIntegerField(default=1)
    line = models.PositiveIntegerField(default=0)  # its version's, or 0 if it came from outside
    import_number = models.PositiveIntegerField(default=0)  # of the job that brought it, which can be undone
    is_prelabel = models.BooleanField(default=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.tagger}’s prediction"


# What a prediction takes with it to `FormerPrediction`, and back.
SHARED_COLUMNS = ("id", "item_id", *(field.attname for field in BasePrediction._meta.fields))


class PredictionQuerySet(models.QuerySet["Prediction"]):
    def prelabels(self, question: Question | int | OuterRef) -> "PredictionQuerySet":
        """Those that are shown to annotators: at most one for each item."""
        return self.filter(question=question, is_prelabel=True)


class Prediction(BasePrediction):
    """A tagger's standing answer to a question on an item. An annotation keeps a copy of the one that was shown."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="predictions", db_index=False)
    matches = models.JSONField(default=list)  # of the gazetteer: the evidence, and how to tell that it is out of date
    cache_key = models.CharField(max_length=12, default="")  # its version's, when it was made

    objects = PredictionQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["item", "question", "tagger", "position", "line"], name="one_prediction_per_tagger"
            ),
            models.UniqueConstraint(fields=["item", "question"], condition=Q(is_prelabel=True), name="one_prelabel"),
            models.CheckConstraint(
                condition=Q(version=None, position__gt=0) | Q(version__isnull=False, position=0),
                name="only_imported_predictions_have_a_position",
            ),
        ]

    @property
    def origin(self) -> dict[str, Any]:
        """Under the native file's keys."""
        fields = {"tagger": self.tagger, "score": self.score, "version": self.number}
        return {key: value for key, value in fields.items() if value is not None}


class FormerPrediction(BasePrediction):
    """A replaced prediction, kept so that an import can be undone or its version scored on a later final."""

    id = models.BigIntegerField(primary_key=True)  # the one that it had, by which undoing a merge finds it
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    replaced_by = models.PositiveIntegerField(null=True)  # an `import_number`; null: replaced by another version's

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "version"], name="one_former_prediction_per_version")]


class Abstention(models.Model):
    """A version was asked about an item, and gave no valid answer."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    version = models.ForeignKey(Version, models.CASCADE, related_name="+")
    reason = models.CharField(max_length=200)  # in our words, never the reply's

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "version"], name="one_abstention_per_version")]


class PrelabelChoice(models.Model):
    """Whose predictions a question shows as pre-labels. Without a row, the choice is automatic."""

    question = models.OneToOneField(Question, models.CASCADE, primary_key=True, related_name="+")
    is_automatic = models.BooleanField(default=True)  # the last tagger to run here, or else the first imported
    tagger = models.CharField(max_length=200, default="")  # empty: nobody
    line = models.PositiveIntegerField(default=0)  # as a prediction's, so the choice passes to newer versions
    number = models.IntegerField(null=True)  # one of several versions that were imported under that name
    reached = models.BigIntegerField(null=True)  # while a new choice is being applied: the last item that has it

    def allows(self, tagger: str, line: int, position: int = 0, number: int | None = None) -> bool:
        if self.is_automatic:
            return True
        is_the_version = position <= 1 if self.number is None else number == self.number
        return bool(self.tagger) and (tagger, line) == (self.tagger, self.line) and is_the_version
