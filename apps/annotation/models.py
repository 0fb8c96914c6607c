from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project
from apps.repeats import attempts


class Purpose(models.TextChoices):
    """Why an item was served to an annotator. Only READING counts towards the project's agreement figure."""

    READING = "reading"
    CALIBRATION = "calibration"
    THIRD = "third"  # a tie-break: asked only after a disagreement, so counting it would bias agreement
    GOLD = "gold"  # never changes the item: it tests the annotator, or is a fresh reading for the random sample


class Lease(models.Model):
    """An item served to an annotator. While HELD, it reserves one of the item's readings for them.

    The row stays after it expires (LAPSED), so that an answer which arrives late can still be saved.
    """

    class State(models.TextChoices):
        HELD = "held"
        ANSWERED = "answered"
        SKIPPED = "skipped"
        LAPSED = "lapsed"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    state = models.CharField(max_length=20, choices=State, default=State.HELD)
    is_gold = models.BooleanField(default=False)  # the item was closed when served; see `Purpose.GOLD`
    is_retest = models.BooleanField(default=False)  # served again: from then on it stands for the `Retest`
    is_ahead = models.BooleanField(default=False)  # prefetched: the next item, reserved so that it shows at once
    prelabel = models.JSONField(null=True)  # the prediction that is shown with the item
    shown_order = models.JSONField(null=True)  # of the item's candidates; see `corpus.arrangement`
    draft = models.JSONField(null=True)  # unfinished work: shown to its author alone, and never counted
    submissions = models.PositiveIntegerField(default=0)  # number of submits; a draft with an older number is refused
    attempt = models.CharField(max_length=attempts.MAX_LENGTH, blank=True)  # idempotency key of the last submit or skip
    served_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["project", "annotator", "served_at"], name="lease_in_order"),
            models.Index(fields=["project", "state", "annotator"], name="lease_by_state"),
        ]
        constraints = [models.UniqueConstraint(fields=["item", "annotator"], name="one_lease_per_item_and_person")]


class AnnotationQuerySet(models.QuerySet["Annotation"]):
    def counted(self) -> "AnnotationQuerySet":
        """The answers that decide an item's state and final."""
        return self.filter(is_current=True, is_late=False).exclude(purpose=Purpose.GOLD)

    def blind(self) -> "AnnotationQuerySet":
        """Each annotator's last answer from before they got any feedback on the item, whatever its purpose."""
        return self.filter(is_blind=True, is_late=False)

    def measured(self) -> "AnnotationQuerySet":
        """The answers that the project's agreement is computed from."""
        return self.blind().filter(purpose=Purpose.READING)


class Annotation(models.Model):
    """One revision of one person's answer. Revising adds a row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    revision = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    # The last revision made without feedback: the current one, unless the answer was sent back and redone.
    is_blind = models.BooleanField(default=True)
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.READING)
    guidelines = models.PositiveIntegerField(null=True)  # the revision of the guidelines that was in force
    seconds = models.FloatField(null=True)  # from being served to the first answer
    is_late = models.BooleanField(default=False)  # the item needed no more readings by then: kept, never counted
    answer = models.JSONField()
    prelabel = models.JSONField(null=True)  # the prediction that was on screen
    shown_order = models.JSONField(null=True)  # the candidates' names as they were on screen, the first shown first
    at = models.DateTimeField(null=True)  # null: imported without a time

    objects = AnnotationQuerySet.as_manager()

    class Meta:
        indexes = [
            models.Index(fields=["annotator", "project", "revision"], name="annotation_by_person"),
            models.Index(fields=["project"], name="annotations_with_order", condition=Q(shown_order__isnull=False)),
        ]
        constraints = [
            models.UniqueConstraint(fields=["item", "annotator", "revision"], name="each_revision_once"),
            models.UniqueConstraint(
                fields=["item", "annotator"], condition=Q(is_current=True), name="one_current_annotation"
            ),
            models.UniqueConstraint(
                fields=["item", "annotator"], condition=Q(is_blind=True), name="one_blind_annotation"
            ),
        ]


class Retest(models.Model):
    """A person's further reading of an item that they have answered. It never changes the item or its final.

    Revising adds a row. A file may bring several retests of one annotation, which then share a revision.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    annotator = models.ForeignKey(User, models.PROTECT, related_name="+")
    revision = models.PositiveIntegerField(default=1)
    is_current = models.BooleanField(default=True)
    answer = models.JSONField()
    prelabel = models.JSONField(null=True)  # this and the rest are as in `Annotation`
    guidelines = models.PositiveIntegerField(null=True)
    seconds = models.FloatField(null=True)
    at = models.DateTimeField(null=True)

    is_late = False  # not stored: an item never closes to a retest


class Exposure(models.Model):
    """Records that a person has seen others' answers on an item, and so can no longer answer it blind."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="one_exposure_per_item_and_person")]


class Flag(models.Model):
    """An annotator's request that an adjudicator look at an item."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    is_open = models.BooleanField(default=True)
    at = models.DateTimeField(null=True, default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "item"], name="open_flags", condition=Q(is_open=True))]


class Round(models.Model):
    """A calibration round, in which every annotator labels the same items. `Item.round` holds its number."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    number = models.PositiveSmallIntegerField()
    pauses_other_work = models.BooleanField(default=True)
    guidelines = models.PositiveIntegerField(null=True)  # the revision of the guidelines at its start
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


class Trait(models.Model):
    """What one import said about a rater, such as their age. The latest row stands, so undoing it restores the last."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    rater = models.ForeignKey(User, models.CASCADE, related_name="+")
    name = models.TextField()
    value = models.TextField()
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["project", "name"], name="traits_by_name")]


class SampledItem(models.Model):
    """An item of the random sample that is being served. What counts in an estimate does not depend on these rows."""

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True, related_name="sampled")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    position = models.BigIntegerField()  # `Project.sample_position`
    is_waiting = models.BooleanField(default=True)  # it may be open still, or lack an unassisted reading

    class Meta:
        indexes = [
            models.Index(fields=["project", "position"], name="sample_in_order"),
            models.Index(fields=["project", "position"], name="sample_to_serve", condition=Q(is_waiting=True)),
        ]
