from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Project
from apps.repeats import attempts


class Purpose(models.TextChoices):
    """Why an item was read. Only plain readings make the headline agreement."""

    READING = "reading"
    CALIBRATION = "calibration"
    THIRD = "third"  # asked only on disagreement, so it would drag agreement down
    GOLD = "gold"  # a check of the annotator against a final; it never bears on the item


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
    is_gold = models.BooleanField(default=False)
    is_ahead = models.BooleanField(default=False)  # held for after the item on screen, so that it shows at once
    prelabel = models.JSONField(null=True)
    draft = models.JSONField(null=True)  # unfinished work: shown to its author alone, and never counted
    submissions = models.PositiveIntegerField(default=0)  # a draft names the count it began at, so a stale one shows
    attempt = models.CharField(max_length=attempts.MAX_LENGTH, blank=True)  # of the last answer or skip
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
        """The answers that decide where an item stands."""
        return self.filter(is_current=True, is_late=False).exclude(purpose=Purpose.GOLD)

    def blind(self) -> "AnnotationQuerySet":
        """Each person's last answer given with no word from anyone else, whatever its purpose."""
        return self.filter(is_blind=True, is_late=False)

    def measured(self) -> "AnnotationQuerySet":
        """What the project's agreement rests on."""
        return self.blind().filter(purpose=Purpose.READING)


class Annotation(models.Model):
    """One revision of one person's answer. Revising adds a row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    revision = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    is_blind = models.BooleanField(default=True)  # as `is_current`, but stays behind when work is sent back and redone
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.READING)
    guidelines = models.PositiveIntegerField(null=True)  # the number of the revision in force
    seconds = models.FloatField(null=True)  # from being served to the first answer
    is_late = models.BooleanField(default=False)  # came after the item had closed: kept, never counted
    answer = models.JSONField()
    prelabel = models.JSONField(null=True)  # the prediction that was on screen
    at = models.DateTimeField(null=True)  # null: imported without a time

    objects = AnnotationQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(fields=["annotator", "project", "revision"], name="annotation_by_person")]
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator", "revision"], name="each_revision_once"),
            models.UniqueConstraint(
                fields=["item", "annotator"], condition=Q(is_current=True), name="one_current_annotation"
            ),
            models.UniqueConstraint(
                fields=["item", "annotator"], condition=Q(is_blind=True), name="one_blind_annotation"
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


class Round(models.Model):
    """A calibration round. Its items carry its number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    pauses_other_work = models.BooleanField(default=True)
    guidelines = models.PositiveIntegerField(null=True)  # the revision in force at its start
    is_open = models.BooleanField(default=True)
    started_at = models.DateTimeField(null=True)  # null: imported
    ended_at = models.DateTimeField(null=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["project", "number"], name="each_round_once"),
            models.UniqueConstraint(fields=["project"], condition=Q(is_open=True), name="one_open_round"),
        ]

    def __str__(self) -> str:
        return f"round {self.number}"


class Quota(models.Model):
    """The most items that one person is served outside calibration rounds."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    annotator = models.ForeignKey(User, models.CASCADE, related_name="+")
    items = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "annotator"], name="one_quota_per_person")]

    def __str__(self) -> str:
        return f"{self.items} items for {self.annotator_id}"


class Rework(models.Model):
    """An answer sent back to its annotator."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+")
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    comment = models.TextField()
    is_open = models.BooleanField(default=True)
    at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "annotator"], name="open_rework", condition=Q(is_open=True))]
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator"], condition=Q(is_open=True), name="sent_back_once")
        ]

    def __str__(self) -> str:
        return f"{self.item_id} sent back to {self.annotator_id}"
