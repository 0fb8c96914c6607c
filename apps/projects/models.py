import hashlib
import secrets
from functools import cached_property

from django.contrib.auth.models import AbstractUser
from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.projects.prepared import Prepared
from apps.projects.presets import Task, task_choices


class User(AbstractUser):
    class Kind(models.TextChoices):
        PERSON = "person"
        PLACEHOLDER = "placeholder"  # named in an imported file
        SYSTEM = "system"  # the command line
        REMOVED = "removed"  # only their work is left, under a pseudonym

    kind = models.CharField(max_length=20, choices=Kind, default=Kind.PERSON)
    is_email_confirmed = models.BooleanField(default=False)  # only then can a reset link be mailed there
    daily_limit = models.PositiveIntegerField(default=100)  # of harmful items and cases
    break_minutes = models.PositiveIntegerField(default=20)

    class Meta:
        constraints = [
            models.CheckConstraint(name="only_people_sign_in", condition=Q(kind="person") | Q(is_active=False)),
        ]


class Scale(models.TextChoices):
    NOMINAL = "nominal", "Nominal: the labels have no order"
    ORDINAL = "ordinal", "Ordinal: the labels are in order"
    INTERVAL = "interval", "Interval: the labels are numbers"


class Role(models.TextChoices):
    MANAGER = "manager"
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    MODERATOR = "moderator"


def new_seed() -> int:
    return secrets.randbelow(2**31)


class Project(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=120)
    task = models.CharField(max_length=20, choices=task_choices)
    scale = models.CharField(max_length=20, choices=Scale, default=Scale.NOMINAL)
    guidelines = models.TextField(blank=True)
    guidelines_revision = models.PositiveIntegerField(default=0)  # the number of the one in force; 0: none yet
    label_changes = models.PositiveIntegerField(default=0)  # for caches: moves when answers or their names change
    labels_from_imports = models.BooleanField(default=False)
    is_harmful = models.BooleanField(default=False)  # its texts are covered, and count towards daily limits
    readings = models.PositiveSmallIntegerField(default=2)
    overlap_percent = models.PositiveSmallIntegerField(default=100)
    unassisted_percent = models.PositiveSmallIntegerField(default=20)
    third_reading = models.BooleanField(default=False)  # one more reading where the first ones disagree
    gold_percent = models.PositiveSmallIntegerField(default=10)  # of what an annotator is served, while gold lasts
    serves_uncertain = models.BooleanField(default=False)  # the least sure predictions first
    random_percent = models.PositiveSmallIntegerField(default=20)  # of the items, which that order leaves alone
    shown_meta = models.JSONField(default=list)
    meta_keys = models.JSONField(default=list)  # every key that an import has brought
    seed = models.PositiveIntegerField(default=new_seed)
    created_at = models.DateTimeField(default=timezone.now)
    is_archived = models.BooleanField(default=False)  # can be read and exported, and not changed
    is_being_deleted = models.BooleanField(default=False)  # a large one goes in many transactions

    class Meta:
        constraints = [
            models.CheckConstraint(name="at_least_one_reading", condition=Q(readings__gte=1)),
            models.CheckConstraint(
                name="shares_are_percentages", condition=Q(overlap_percent__lte=100, unassisted_percent__lte=100)
            ),
            models.CheckConstraint(
                name="serving_shares_are_percentages", condition=Q(gold_percent__lte=100, random_percent__lte=100)
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @cached_property
    def label_list(self) -> list["Label"]:
        return _labels(self.pk)

    @cached_property
    def current_names(self) -> dict[str, str]:
        """From each former name of a label to the one that it has now."""
        return {former: label.name for label in self.label_list for former in label.former_names}

    def forget_labels(self) -> None:
        """After a change to them."""
        vars(self).pop("label_list", None)
        vars(self).pop("current_names", None)

    @property
    def offered_labels(self) -> list["Label"]:
        return [label for label in self.label_list if not label.is_retired]

    @property
    def label_names(self) -> list[str]:
        return [label.name for label in self.label_list]

    @property
    def set_apart_labels(self) -> list[str]:
        return [label.name for label in self.label_list if label.set_apart]

    @property
    def offered_roles(self) -> list[Role]:
        workers = [Role.MODERATOR] if self.task == Task.REVIEW else [Role.ANNOTATOR, Role.ADJUDICATOR]
        return [*workers, Role.MANAGER]

    @property
    def guidelines_digest(self) -> str:
        return hashlib.sha256(self.guidelines.encode()).hexdigest()

    @cached_property
    def has_served_uncertain(self) -> bool:
        """Turning that order off does not make a fair sample of the finals that it brought."""
        changes = Event.objects.filter(project=self, action="serving.changed")
        return self.serves_uncertain or changes.filter(data__serves_uncertain=True).exists()

    def readings_wanted(self, item_key: str) -> int:
        return self.readings if self.draw("overlap", item_key) < self.overlap_percent else 1

    def is_unassisted(self, item_key: str) -> bool:
        return self.draw("unassisted", item_key) < self.unassisted_percent

    def is_in_random_share(self, item_key: str) -> bool:
        return self.draw("random", item_key) < self.random_percent

    def draw(self, purpose: str, item_key: str, below: int = 100) -> int:
        """A fixed random number from 0. Being derived, it lets a share change without rewriting any item."""
        digest = hashlib.blake2b(f"{self.seed}/{purpose}/{item_key}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % below


class Label(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=200)
    position = models.PositiveIntegerField()
    description = models.CharField(max_length=300, blank=True)
    set_apart = models.BooleanField(default=False)  # says that the item is unusable, so is kept out of training
    is_retired = models.BooleanField(default=False)  # stays on the answers that have it, and is no longer offered
    is_placed = models.BooleanField(default=True)  # someone has said where it stands on an ordinal scale
    former_names = models.JSONField(default=list)  # from renames and merges: files and taggers may still use them

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="one_label_per_name")]

    def __str__(self) -> str:
        return self.name


_labels = Prepared(lambda project: Label.objects.filter(project=project))


class GuidelinesRevision(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    summary = models.CharField(max_length=300, blank=True)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="each_guidelines_revision_once")]

    def __str__(self) -> str:
        return f"revision {self.number}"


class GuidelinesRead(models.Model):
    """The latest revision that a person has been shown."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_read_mark_per_person")]

    def __str__(self) -> str:
        return f"{self.user_id} has read revision {self.number}"


class Member(models.Model):
    """One role of one person in one project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user", "role"], name="each_role_once")]

    def __str__(self) -> str:
        return f"{self.user} as {self.role}"


class Invitation(models.Model):
    """A link that works once. With no project, it makes the first administrator."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    roles = models.JSONField(default=list)
    note = models.CharField(max_length=120, blank=True)
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()
    made_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    # A placeholder, whose work in the project becomes that of whoever accepts.
    claims = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")

    def __str__(self) -> str:
        return self.note or "invitation"

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Alias(models.Model):
    """Whom a name in a project's files stands for, once its bearer has another name or has been removed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)  # keyed, so that a removed person's name is not kept
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_person_per_alias")]

    def __str__(self) -> str:
        return f"alias of {self.user_id}"


class ResetLink(models.Model):
    """Lets whoever holds it choose a person's password, once."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    made_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"reset link for {self.user_id}"


class Identity(models.Model):
    """Who a person is at an OpenID Connect provider."""

    user = models.ForeignKey(User, models.CASCADE, related_name="+", db_index=False)
    issuer = models.CharField(max_length=500)
    subject = models.CharField(max_length=255)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["issuer", "subject"], name="one_login_per_identity"),
            models.UniqueConstraint(fields=["user", "issuer"], name="one_identity_per_login_and_issuer"),
        ]

    def __str__(self) -> str:
        return f"{self.user_id} at {self.issuer}"


class Attempt(models.Model):
    """A recent wrong password, or request for a reset by mail. Both fields are keyed hashes."""

    name = models.CharField(max_length=64)
    source = models.CharField(max_length=64)  # an address, or a browser that has signed in before
    at = models.DateTimeField(default=timezone.now, db_index=True)

    class Meta:
        indexes = [
            models.Index(fields=["name", "at"], name="attempt_by_name"),
            models.Index(fields=["source", "at"], name="attempt_by_source"),
        ]

    def __str__(self) -> str:
        return f"attempt at {self.at}"


class Event(models.Model):
    """The audit log."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    actor = models.ForeignKey(User, models.PROTECT, related_name="+")
    action = models.CharField(max_length=40)
    item_id = models.BigIntegerField(null=True)  # no foreign key: items belong to a later app
    data = models.JSONField(default=dict)
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [
            models.Index(fields=["item_id"], name="event_by_item", condition=Q(item_id__isnull=False)),
            models.Index(fields=["actor", "at"], name="event_by_actor"),
            models.Index(fields=["project", "at", "id"], name="event_by_time"),
            models.Index(fields=["project", "action", "at", "id"], name="event_by_action"),
        ]

    def __str__(self) -> str:
        return f"{self.actor}: {self.action}"
