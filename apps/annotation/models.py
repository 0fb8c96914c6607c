from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.corpus.models import Item
from apps.projects.models import Project, User


class Lease(models.Model):
    """That an item was served to a person. It outlives its hold on the item, so that a late answer has a home."""

    class State(models.TextChoices):
        HELD = "held"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        LAPSED = "lapsed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(max_length=20, choices=State, default=State.HELD)
    prelabel = models.JSONField(null=True)
    draft = models.JSONField(null=True)  # unfinished work: shown to its author alone, and never counted
    submissions = models.PositiveIntegerField(
        default=0
    )  # a draft names the count that it began at, so a stale one shows
    served_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "annotator", "served_at"], name="lease_in_order"),
            models.Index(fields=["project", "state", "annotator"], name="lease_by_state"),
        ]
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="one_lease_per_item_and_person")]

    def __str__(self) -> str:
        return f"{self.state} lease on {self.item_id}"


class AnnotationQuerySet(models.QuerySet["Annotation"]):
    def counted(self) -> "AnnotationQuerySet":
        return self.filter(is_current=True, is_late=False)


class Annotation(models.Model):
    """One revision of one person's answer. Revising adds a row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    revision = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    is_late = models.BooleanField(default=False)  # came after the item had closed: kept, never counted
    answer = models.JSONField()
    prelabel = models.JSONField(null=True)  # the prediction that was on screen
    at = models.DateTimeField(null=True)  # null: imported without a time

    objects = AnnotationQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["annotator", "project"], name="annotation_by_person")]
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator", "revision"], name="each_revision_once"),
            models.UniqueConstraint(
                fields=["item", "annotator"], condition=Q(is_current=True), name="one_current_annotation"
            ),
        ]

    def __str__(self) -> str:
        return f"annotation of {self.item_id} by {self.annotator_id}"


class Exposure(models.Model):
    """That a person has seen others' answers on an item, and so can no longer answer it blind."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_exposure_per_item_and_person")]

    def __str__(self) -> str:
        return f"{self.user_id} has seen {self.item_id}"


class Flag(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    is_open = models.BooleanField(default=True)
    at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "item"], name="open_flags", condition=Q(is_open=True))]

    def __str__(self) -> str:
        return f"flag on {self.item_id}"
