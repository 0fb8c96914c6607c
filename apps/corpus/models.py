from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from apps.core.db.expressions import OnlyLabel
from apps.projects.models import Project

UNRANKED = 10_000


class Item(models.Model):
    class State(models.TextChoices):
        NEW = "new", "Not labelled"
        PARTIAL = "partial", "Needs another reading"
        NO_TEXT = "no-text", "Waits for its text"  # it lacks a reading, which nobody can give without the text
        DISPUTE = "dispute", "In dispute"
        SENT_BACK = "sent-back", "Sent back"
        FINAL = "final", "Final"
        DISCARDED = "discarded", "Discarded"

    class Turn(models.IntegerChoices):
        """Serving priority, the lowest first."""

        CALIBRATION = 0
        STARTED = 1
        UNREAD = 2

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    key = models.CharField(max_length=255)  # the id in files
    mention_start = models.PositiveIntegerField(null=True)
    mention_end = models.PositiveIntegerField(null=True)
    reopened = models.BooleanField(default=False)  # its annotations no longer make it final by themselves
    revision = models.PositiveIntegerField(default=0)  # goes up when its answers change, so a stale ruling is refused
    round = models.PositiveSmallIntegerField(null=True)  # the number of the calibration round that it was part of
    in_open_round = models.BooleanField(default=False)  # everyone reads it, and it has no final yet
    is_gold = models.BooleanField(default=False)  # its final is used to check annotators
    rank = models.PositiveSmallIntegerField(default=UNRANKED)  # among unread items, the lowest is served first

    # Derived from annotations, leases and the final by annotation.standing alone, so that serving is an index lookup.
    state = models.CharField(max_length=20, choices=State, default=State.NEW)
    turn = models.PositiveSmallIntegerField(choices=Turn, null=True, default=Turn.UNREAD)  # null: not to be served
    closed_to = models.TextField(blank=True, default="")  # excluded users, who must not be served it, as ",3,7,"

    parts = models.JSONField(null=True)  # where the text is made of turns or candidates; see `core.parts`
    meta = models.JSONField(default=dict)
    text = models.TextField()  # empty if only its answers were imported

    class Meta:
        indexes = [
            models.Index(fields=["project", "state", "id"], name="item_by_state"),
            models.Index(
                fields=["project", "turn", "closed_to", "rank", "id"],
                name="item_to_serve",
                condition=Q(turn__isnull=False),
            ),
            models.Index(fields=["project", "round"], name="item_by_round", condition=Q(round__isnull=False)),
            models.Index(fields=["project", "id"], name="gold_items", condition=Q(is_gold=True)),
            models.Index(fields=["project", "id"], name="items_without_text", condition=Q(text="")),
        ]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_item_per_id"),
            models.CheckConstraint(
                name="mention_is_whole",
                condition=Q(mention_start__isnull=True, mention_end__isnull=True)
                | Q(mention_start__isnull=False, mention_end__isnull=False, mention_end__gt=F("mention_start")),
            ),
            models.CheckConstraint(
                name="only_open_items_are_served", condition=Q(turn__isnull=True) | Q(state__in=["new", "partial"])
            ),
            models.CheckConstraint(name="gold_is_final", condition=Q(is_gold=False) | Q(state="final")),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def mention(self) -> tuple[int, int] | None:
        if self.mention_start is None or self.mention_end is None:
            return None
        return self.mention_start, self.mention_end


OPEN = (Item.State.NEW, Item.State.PARTIAL, Item.State.NO_TEXT)  # they may yet be served


class Final(models.Model):
    """An item's settled answer."""

    class Source(models.TextChoices):
        UNANIMOUS = "unanimous"
        SINGLE = "single"
        ADJUDICATED = "adjudicated"
        IMPORTED = "imported"
        MAJORITY = "majority", "Majority"
        MEDIAN = "median", "Median"
        DAWID_SKENE = "dawid-skene", "Dawid-Skene"

    RULES = (Source.MAJORITY, Source.MEDIAN, Source.DAWID_SKENE)  # no person chose such a final

    item = models.OneToOneField(Item, models.CASCADE, primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    answer = models.JSONField()
    source = models.CharField(max_length=20, choices=Source)
    at = models.DateTimeField(default=timezone.now)
    # Set only where a rule was applied here, and so not on an imported final that names one.
    settlement = models.IntegerField(null=True)  # the number of the project's `Settlement` that made it
    readings_sum = models.BigIntegerField(null=True)  # of the ids of the annotations that voted: it lasts while they do

    class Meta:
        indexes = [
            models.Index(F("project"), F("source"), OnlyLabel("answer"), F("item"), name="final_tally"),
            models.Index(fields=["project", "at", "item"], name="final_by_time"),
        ]

    @property
    def follows_annotations(self) -> bool:
        return self.source in (self.Source.UNANIMOUS, self.Source.SINGLE)

    @property
    def is_by_rule(self) -> bool:
        return self.source in self.RULES


class Person(models.Model):
    """A line of an address project's roster."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.TextField()
    variants = models.JSONField(default=list)
    meta = models.JSONField(default=dict)

    def __str__(self) -> str:
        return self.name
