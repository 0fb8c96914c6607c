from functools import cached_property
from typing import TYPE_CHECKING

from django.db import models

from apps.core.db.prepared import Prepared
from apps.questions import kinds

if TYPE_CHECKING:
    from apps.questions.kinds.kind import Kind


# No question may have one of these keys: a stored pre-label or a draft has them beside its values.
RESERVED_KEYS = ("tagger", "version", "decided", "answers", "by_question")
_HUES = 8  # that the stylesheet has


class Scale(models.TextChoices):
    NOMINAL = "nominal", "Nominal: the labels have no order"
    ORDINAL = "ordinal", "Ordinal: the labels are in order"
    INTERVAL = "interval", "Interval: the labels are numbers"


class Question(models.Model):
    """One thing that is asked of each item. An answer holds its value under its key."""

    project = models.ForeignKey("projects.Project", models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=40)
    kind_name = models.CharField(max_length=40)  # see `kinds`
    prompt = models.CharField(max_length=300)
    scale = models.CharField(max_length=20, choices=Scale, default=Scale.NOMINAL)
    position = models.PositiveSmallIntegerField(default=0)
    help = models.TextField(blank=True, default="")
    ends = models.JSONField(default=list)  # of a scale: what its lowest and its highest label mean
    is_required = models.BooleanField(default=True)
    # It is asked only if each earlier question named here was given one of these labels: {key: [label, ...]}.
    when = models.JSONField(default=dict)
    added_at = models.DateTimeField(null=True)  # null: it was there before the first answer
    is_retired = models.BooleanField(default=False)  # its answers stay, and it is no longer asked
    labels_from_imports = models.BooleanField(default=False)  # the project has the same setting for all its questions

    class Meta:
        ordering = ["position", "id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "key"], name="one_question_per_key"),
            models.CheckConstraint(condition=~models.Q(key__in=RESERVED_KEYS), name="question_key_is_not_reserved"),
        ]

    def __str__(self) -> str:
        return self.key

    @property
    def kind(self) -> "Kind":
        return kinds.load(self.kind_name)(self)

    @property
    def is_the_tasks_own(self) -> bool:
        """Whether it is the one that the project's preset began with, which that task's models and figures know."""
        return self.key == self.kind_name == self.project.preset.kind

    @property
    def takes_new_labels(self) -> bool:
        """Whether an imported file or a stock model may add to its labels."""
        return self.labels_from_imports or self.project.labels_from_imports

    @cached_property
    def label_list(self) -> list["Label"]:
        return _labels(self.pk)

    @cached_property
    def current_names(self) -> dict[str, str]:
        """From each former name of a label to the one that it has now."""
        return {former: label.name for label in self.label_list for former in label.former_names}

    def forget_labels(self) -> None:
        """Drop the cached labels, after a change to them."""
        vars(self).pop("label_list", None)
        vars(self).pop("current_names", None)

    @property
    def offered_labels(self) -> list["Label"]:
        return [label for label in self.label_list if not label.is_retired]

    @property
    def label_names(self) -> list[str]:
        return [label.name for label in self.label_list]

    @property
    def hues(self) -> dict[str, str]:
        """By label name, in the labels' order."""
        return {label.name: label.hue for label in self.label_list}

    @property
    def set_apart_labels(self) -> list[str]:
        return [label.name for label in self.label_list if label.set_apart]


class Label(models.Model):
    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_index=False)
    name = models.CharField(max_length=200)
    position = models.PositiveIntegerField()
    description = models.CharField(max_length=300, blank=True)
    set_apart = models.BooleanField(default=False)  # says that the item is unusable, so is kept out of training
    is_retired = models.BooleanField(default=False)  # stays on the answers that have it, and is no longer offered
    is_placed = models.BooleanField(default=True)  # its position on an ordinal scale has been confirmed
    former_names = models.JSONField(default=list)  # from renames and merges: files and taggers may still use them

    class Meta:
        db_table = "projects_label"
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["question", "name"], name="one_label_per_name")]

    def __str__(self) -> str:
        return self.name

    @property
    def hue(self) -> str:
        """The CSS class that gives it its colour."""
        return "hue-none" if self.set_apart else f"hue-{self.position % _HUES}"


_labels = Prepared(lambda question: Label.objects.filter(question=question))
