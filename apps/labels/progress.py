"""Renames and merges of labels, during which stored answers have both the old name and the new."""

from django.db.models import Max

from apps.core.errors import Refused
from apps.labels.models import Relabelling
from apps.projects.models import Project


def latest(project: Project) -> int | None:
    return Relabelling.objects.filter(project=project).aggregate(last=Max("pk"))["last"]


def check_finished(project: Project) -> None:
    if Relabelling.objects.filter(project=project, is_finished=False).exists():
        raise Refused("Answers are still being updated after a change of labels. Let that finish under Labels first.")
