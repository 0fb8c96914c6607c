from collections.abc import Mapping

from django.db import models
from django.utils import timezone

from apps.core.wording import counted
from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.projects.models import Project

NOUNS = ("item", "annotation", "final", "prediction")  # what an `ImportedChunk` counts
SUMS = {noun: models.Sum(f"{noun}s", filter=models.Q(is_undone=False), default=0) for noun in NOUNS}


def in_words(counts: Mapping[str, int]) -> str:
    return ", ".join(counted(counts[noun], noun) for noun in NOUNS if counts.get(noun))


class Upload(models.Model):
    """A file that is being previewed. It outlives a refused import, so that other options can be tried on it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    file = models.CharField(max_length=100)  # its name in the default storage
    name = models.CharField(max_length=255)  # as uploaded
    size = models.PositiveBigIntegerField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # its latest import
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class ImportedChunk(models.Model):
    """What one chunk of an import added and changed. Sets of items are ranges of ids, as [[first, last], ...]."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    is_undone = models.BooleanField(default=False)  # the row is deleted when the whole undo ends

    items = models.PositiveIntegerField(default=0)
    annotations = models.PositiveIntegerField(default=0)
    finals = models.PositiveIntegerField(default=0)
    predictions = models.PositiveIntegerField(default=0)
    labels = models.JSONField(default=list)  # their ids
    questions = models.JSONField(default=list)  # likewise
    meta_keys = models.JSONField(default=list)

    new_items = models.JSONField(default=list)
    # For each table of people's work, its highest id before and after the chunk. The chunk's items were locked in
    # between, so a row on one of them is the import's if its id lies between the two, and later work if above.
    marks = models.JSONField(default=dict)

    # Items that existed before: all that were changed, those that were still open, and what they gained.
    extended = models.JSONField(default=list)
    were_open = models.JSONField(default=list)
    given_final = models.JSONField(default=list)
    given_prediction = models.JSONField(default=list)
    given_meta = models.JSONField(default=dict)  # by key
    given_text = models.JSONField(default=list)
    given_parts = models.JSONField(default=list)
    only_meta = models.JSONField(default=list)  # nothing else about them was changed
    corrected_keys = models.JSONField(default=list)  # of metadata; `FormerValues` has the values
    notes = models.JSONField(default=dict)  # the report's lines on these items, with their counts


class FormerValues(models.Model):
    """What an item had before an import corrected it. A replaced annotation stays as an earlier revision instead."""

    chunk = models.ForeignKey(ImportedChunk, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    meta = models.JSONField(default=dict)  # only the values that were corrected
    was_gold = models.BooleanField(default=False)
    final = models.JSONField(null=True)  # if it was replaced
    final_source = models.CharField(max_length=20, blank=True)
    final_at = models.DateTimeField(null=True)


class Marking(models.Model):
    """An imported annotator that is a model. Its answers, in later files too, are that tagger's predictions."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=200)
    imported_by = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")  # whose undoing forgets it
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="each_model_marked_once")]

    def __str__(self) -> str:
        return self.name


class SetAside(models.Model):
    """A row that a marking took out of people's work, kept whole for its undoing."""

    id = models.BigIntegerField(primary_key=True)  # the one that it had, by which undoing a merge finds it
    marking = models.ForeignKey(Marking, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    answer = models.JSONField()
    prelabel = models.JSONField(null=True)
    columns = models.JSONField()  # the others, which hold no label

    class Meta:
        abstract = True


class SetAsideAnnotation(SetAside):
    pass


class SetAsideRetest(SetAside):
    pass


class MarkedItem(models.Model):
    """What an item was before a marking, and what that gave it."""

    marking = models.ForeignKey(Marking, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    state = models.CharField(max_length=20)
    was_gold = models.BooleanField()
    was_reopened = models.BooleanField()
    final = models.JSONField(null=True)  # its answer, if it rested on the model's
    final_columns = models.JSONField(null=True)
    predictions = models.JSONField()  # ids, as are the next
    closed_rework = models.JSONField()
