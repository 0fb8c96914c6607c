from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.gazetteer.matching import HINT, Pattern
from apps.people.models import User
from apps.projects.models import Project


class State(models.TextChoices):
    ABSENT = "absent"  # not in force; a harvest of the finals may bring it back
    REMOVED = "removed"  # by a person, so no harvest does
    HARVESTED = "harvested"  # a hint that comes from finals
    HINT = "hint"
    ALWAYS = "always"
    NEVER = "never"


IN_FORCE = Q(state__in=[State.HARVESTED, State.HINT, State.ALWAYS, State.NEVER])


class Entry(models.Model):
    """A name with a label and context words. Only its state changes, and the row stays for the sake of its history."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    text = models.TextField()
    key = models.TextField()  # see `matching.name_key`
    head = models.TextField()  # see `matching.head_of`
    folded = models.TextField()  # for searching and sorting
    label = models.CharField(max_length=200, blank=True)
    context = models.TextField(blank=True)  # words, in order, with a space between
    state = models.CharField(max_length=10, choices=State)
    finals = models.PositiveIntegerField(default=0)  # how many held the name at the last harvest

    class Meta:
        indexes = [
            models.Index(fields=["project", "folded", "id"], name="entry_in_order"),
            models.Index(fields=["project", "finals"], name="entry_from_finals", condition=Q(finals__gt=0)),
        ]
        constraints = [
            models.UniqueConstraint(fields=["project", "head", "key", "label", "context"], name="each_entry_once"),
            models.CheckConstraint(
                name="only_a_ban_has_no_type", condition=~Q(label="") | Q(state__in=["never", "absent", "removed"])
            ),
        ]

    def __str__(self) -> str:
        limit = f" near {self.context.replace(' ', ', ')}" if self.context else ""
        return f"{self.text}: {self.label or 'any label'}{limit}"

    @property
    def mode(self) -> str:
        return self.state if self.state in (State.ALWAYS, State.NEVER) else HINT

    @property
    def pattern(self) -> Pattern:
        return Pattern(self.key, self.label, self.mode, tuple(self.context.split()), self.state != State.HARVESTED)


class Change(models.Model):
    """One edit, import, harvest or reversal, which can be reverted as a whole."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    title = models.TextField()
    reverts = models.OneToOneField("self", models.CASCADE, null=True, related_name="reverted_by")
    at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title


class Step(models.Model):
    """What a change did to one entry."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="+")
    entry = models.ForeignKey(Entry, models.CASCADE, related_name="+")
    before = models.CharField(max_length=10, choices=State)
    after = models.CharField(max_length=10, choices=State)

    def __str__(self) -> str:
        return f"{self.before} to {self.after}"
