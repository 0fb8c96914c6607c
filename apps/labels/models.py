from django.db import models
from django.db.models import Q
from django.utils import timezone

from apps.corpus.models import Item
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.models import Question


class Relabelling(models.Model):
    """A rename, a merge or the undoing of a merge, and how far the rewriting of stored answers has got."""

    class Kind(models.TextChoices):
        RENAME = "rename"
        MERGE = "merge"
        UNDO = "undo"

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    old = models.CharField(max_length=200)
    new = models.CharField(max_length=200)
    before = models.JSONField(default=dict)  # of a merge: the labels, gazetteer entries and taggers' types as they were
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undone_by")
    reached = models.BigIntegerField(default=0)  # the id of the last item that is done
    is_finished = models.BooleanField(default=False)
    by = models.ForeignKey(User, models.PROTECT, related_name="+")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "workspace_relabelling"
        constraints = [
            models.UniqueConstraint(
                fields=["project"], condition=Q(is_finished=False), name="one_relabelling_at_a_time"
            )
        ]

    def __str__(self) -> str:
        if self.kind == self.Kind.RENAME:
            return f"renamed “{self.old}” to “{self.new}”"
        if self.kind == self.Kind.MERGE:
            return f"merged “{self.old}” into “{self.new}”"
        return f"undid the merge of “{self.old}” into “{self.new}”"


class Original(models.Model):
    """One question's part of a stored answer, as it was before a merge. It holds labels and offsets, and no text."""

    merge = models.ForeignKey(Relabelling, models.CASCADE, related_name="+", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="+")
    place = models.CharField(max_length=40)  # the table and column, as "annotation.answer"
    row = models.BigIntegerField()  # its primary key there
    stamp = models.CharField(max_length=40, blank=True)  # see `AnswerColumn.version_column`
    value = models.JSONField()

    class Meta:
        db_table = "workspace_original"
        constraints = [models.UniqueConstraint(fields=["merge", "place", "row"], name="each_original_once")]
