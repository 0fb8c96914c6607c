import copy
import hashlib
import secrets
from functools import cached_property

from django.db import models
from django.db.models import F, Q
from django.utils import timezone

from apps.audit.models import Event
from apps.core.db.prepared import Prepared
from apps.core.errors import Refused
from apps.core.wording import joined
from apps.people.models import User
from apps.projects.presets import PRESETS, Preset, task_choices
from apps.questions.models import Question

_POSITIONS_PER_PERCENT = 2**40


class Role(models.TextChoices):
    MANAGER = "manager"
    ANNOTATOR = "annotator"
    ADJUDICATOR = "adjudicator"
    MODERATOR = "moderator"


class Layout(models.TextChoices):
    """How items with parts are drawn."""

    AUTO = "auto", "Told from each item"
    TURNS = "turns", "A conversation, whose last turn is judged"
    CANDIDATES = "candidates", "Candidates side by side, under their prompt"
    SECTIONS = "sections", "Sections, all judged together"


class Markdown(models.TextChoices):
    """In which items Markdown is rendered."""

    CANDIDATES = "candidates", "Only where candidates are compared"
    ALWAYS = "always", "In every item"
    NEVER = "never", "Never"


class WhichQuestion(Refused):
    """Something that is done for one question was asked of a project with several."""


def new_seed() -> int:
    return secrets.randbelow(2**31)


class Project(models.Model):
    slug = models.SlugField(max_length=80, unique=True)
    name = models.CharField(max_length=120)
    task = models.CharField(max_length=20, choices=task_choices)
    guidelines = models.TextField(blank=True)
    guidelines_revision = models.PositiveIntegerField(default=0)  # the number of the one in force; 0: none yet
    label_changes = models.PositiveIntegerField(default=0)  # part of cache keys; see count_label_change
    labels_from_imports = models.BooleanField(default=False)
    is_harmful = models.BooleanField(default=False)  # its texts are covered, and count towards daily limits
    requires_second_factor = models.BooleanField(default=False)  # of its moderators
    readings = models.PositiveSmallIntegerField(default=2)
    overlap_percent = models.PositiveSmallIntegerField(default=100)
    unassisted_percent = models.PositiveSmallIntegerField(default=20)
    third_reading = models.BooleanField(default=False)  # one more reading where the first ones disagree
    gold_percent = models.PositiveSmallIntegerField(default=10)  # of what an annotator is served, while gold lasts
    retest_percent = models.PositiveSmallIntegerField(default=0)  # of a person's items, served to them again
    serves_uncertain = models.BooleanField(default=False)  # the least sure predictions first
    uncertain_key = models.CharField(max_length=40, blank=True)  # of the question whose predictions those are
    random_percent = models.PositiveSmallIntegerField(default=20)  # of the items, served at random even so
    # The random sample that a manager last asked for: the first items by `sample_position`.
    sample_size = models.PositiveIntegerField(default=0)
    sample_end = models.BigIntegerField(default=0)  # the first position after it
    sample_key = models.CharField(max_length=40, blank=True)  # of the question that it is served for; empty: stopped
    parts_layout = models.CharField(max_length=20, choices=Layout, default=Layout.AUTO)
    markdown = models.CharField(max_length=20, choices=Markdown, default=Markdown.CANDIDATES)
    shown_meta = models.JSONField(default=list)
    meta_keys = models.JSONField(default=list)  # every key that an import has brought
    seed = models.PositiveIntegerField(default=new_seed)
    created_at = models.DateTimeField(default=timezone.now)
    is_archived = models.BooleanField(default=False)  # can be read and exported, and not changed
    is_being_deleted = models.BooleanField(default=False)  # a large project is deleted in batches

    focus: Question | None = None  # not stored; see `about`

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

    @property
    def preset(self) -> Preset:
        return PRESETS[self.task]

    @cached_property
    def question_list(self) -> list[Question]:
        found = _questions(self.pk)
        for question in found:
            question.project = self
        return found

    @property
    def question(self) -> Question:
        """The question in focus, or else the only one. Code for whole answers uses `question_list` instead."""
        if self.focus:
            return self.focus
        self.require_question()
        if self.has_several_questions:
            raise WhichQuestion(f"“{self.slug}” has several questions: {self._keys}. Choose one with --question.")
        return self.question_list[0]

    @property
    def has_several_questions(self) -> bool:
        return len(self.question_list) > 1

    @property
    def asked_questions(self) -> list[Question]:
        return [question for question in self.question_list if not question.is_retired]

    @property
    def _keys(self) -> str:
        return joined(question.key for question in self.question_list)

    def about(self, key: str | None) -> "Project":
        """A copy whose `question` is this one, for a page, a job or a figure that is about one question.

        Its questions are copies too, so that `question.project.question` stays in focus.
        """
        if not key:
            return self
        self.require_question()
        focused = copy.copy(self)
        focused.question_list = [copy.copy(question) for question in self.question_list]
        for question in focused.question_list:
            question.project = focused
        focused.focus = next((question for question in focused.question_list if question.key == key), None)
        if focused.focus is None:
            raise Refused(f"“{self.slug}” has no question “{key[:80]}”. It has {self._keys}.")
        return focused

    def about_each(self) -> list["Project"]:
        return [self.about(question.key) for question in self.question_list]

    def forget_questions(self) -> None:
        """Drop the cached questions after one has been added or changed."""
        vars(self).pop("question_list", None)

    def require_question(self) -> None:
        if not self.question_list:
            raise Refused(f"“{self.slug}” has no items to label. {self.preset.why_no_items}")

    def require_not_archived(self) -> None:
        if self.is_archived:
            raise Refused(f"“{self}” is archived, so nothing in it can be changed. A manager can bring it back.")

    def forget_labels(self) -> None:
        """Drop the cached labels after they have changed."""
        for question in self.question_list:
            question.forget_labels()

    def count_label_change(self) -> None:
        """Labels or stored answers have been rewritten, so whatever was cached from them is out of date."""
        Project.objects.filter(pk=self.pk).update(label_changes=F("label_changes") + 1)
        self.refresh_from_db(fields=["label_changes"])
        self.forget_labels()

    @property
    def offered_roles(self) -> list[Role]:
        return [*map(Role, self.preset.roles), Role.MANAGER]

    @property
    def guidelines_digest(self) -> str:
        return hashlib.sha256(self.guidelines.encode()).hexdigest()

    @cached_property
    def has_served_uncertain(self) -> bool:
        """Whether uncertain items were ever served first, in which case the finals are not a random sample."""
        changes = Event.objects.filter(project=self, action="serving.changed")
        return self.serves_uncertain or changes.filter(data__serves_uncertain=True).exists()

    def readings_wanted(self, item_key: str) -> int:
        return self.readings if self.draw("overlap", item_key) < self.overlap_percent else 1

    def is_unassisted(self, item_key: str) -> bool:
        position = self.sample_position(item_key)
        in_sample = bool(self.sample_key) and position < self.sample_end
        return in_sample or position < self.unassisted_percent * _POSITIONS_PER_PERCENT

    def sample_position(self, item_key: str) -> int:
        """The item's place in the one random order that every sample follows. The unassisted share is its start."""
        within, percent = divmod(self.draw("unassisted", item_key, 100 * _POSITIONS_PER_PERCENT), 100)
        return percent * _POSITIONS_PER_PERCENT + within

    def is_in_random_share(self, item_key: str) -> bool:
        return self.draw("random", item_key) < self.random_percent

    def draw(self, purpose: str, item_key: str, below: int = 100) -> int:
        """A repeatable random number from 0 to `below` - 1. It is not stored, so changing a share rewrites no item."""
        digest = hashlib.blake2b(f"{self.seed}/{purpose}/{item_key}".encode(), digest_size=8).digest()
        return int.from_bytes(digest) % below


_questions = Prepared(lambda project: Question.objects.filter(project=project))


class GuidelinesRevision(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()
    text = models.TextField(blank=True)
    summary = models.CharField(max_length=300, blank=True)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "number"], name="each_guidelines_revision_once")]


class GuidelinesRead(models.Model):
    """The latest revision that a person has been shown."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_read_mark_per_person")]


class Member(models.Model):
    """One role of one person in one project."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user", "role"], name="each_role_once")]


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

    @property
    def has_expired(self) -> bool:
        return self.expires_at <= timezone.now()


class Alias(models.Model):
    """Maps a name in a project's imported files to a user who has another name or has been removed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    digest = models.CharField(max_length=64)  # a salted hash, so that a removed person's name is not kept
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "digest"], name="one_person_per_alias")]
