"""What a project's earlier releases hold, and whether the finals are still those."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Max, QuerySet

from apps.audit.models import Event
from apps.core.cache import cache
from apps.corpus.models import Final
from apps.corpus.queries import usable_finals
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions.answers import from_native
from apps.releases import stored
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from apps.splits.models import Publication


def unrecorded(project: Project) -> QuerySet[Release]:
    """Releases whose splits are only in their zips, as those of Doubleread 0.1 are."""
    recorded = Publication.objects.filter(project=project).values("sha256")
    return Release.objects.filter(project=project).exclude(sha256__in=recorded).order_by("pk")


def record(release: Release) -> None:
    """Copy its splits from its zip to the database."""
    splits = defaultdict[str, list[str]](list)
    for split, line in stored.lines(release):
        splits[split].append(line["id"])
    options = asdict(ReleaseOptions(**release.manifest["options"]).plan)
    with transaction.atomic():
        project = Project.objects.select_for_update(no_key=True).get(pk=release.project_id)
        known = {"name": release.name, "options": options, "splits": splits, "at": release.created_at}
        Publication.objects.get_or_create(project=project, sha256=release.sha256, defaults=known)


def forgotten(project: Project) -> list[str]:
    """The names of releases that were deleted with no record of their splits."""
    recorded = set(Publication.objects.filter(project=project).values_list("sha256", flat=True))
    deleted = Event.objects.filter(project=project, action="release.deleted").order_by("pk")
    return [data["name"] for data in deleted.values_list("data", flat=True) if data["sha256"] not in recorded]


def final_count(release: Release) -> int:
    return release.manifest["items"] - release.manifest.get("disputed", 0)


def _digest(finals: Iterable[tuple[str, Any]]) -> int:
    """A sum, so that their order does not matter."""
    return sum(int.from_bytes(hashlib.sha256(json.dumps(each, sort_keys=True).encode()).digest()) for each in finals)


def holds_todays_finals(project: Project, release: Release, usable: int) -> bool:
    """`usable` counts the project's finals. Answers are compared, so a reverted change does not count."""
    if usable != final_count(release):
        return False
    # Free text is left aside, since a release may not hold it.
    keys = [question.key for question in project.question_list if question.kind.makes_disputes]
    keys = keys or [question.key for question in project.question_list]

    def released() -> Iterator[tuple[str, Answer]]:
        for _, line in stored.lines(release):
            if "final" in line:
                yield line["id"], from_native({k: v for k, v in line["final"].items() if k != "source"}, project)

    def digest(finals: Iterable[tuple[str, Answer]]) -> int:
        return _digest((item, [answer.get(key) for key in keys]) for item, answer in finals)

    def compare() -> bool:
        asked = hashlib.sha256(ascii(keys).encode()).hexdigest()
        then = cache.get_or_set(f"release/{release.sha256}/{asked}", lambda: digest(released()))
        return then == digest(usable_finals(project).values_list("item__key", "answer").iterator())

    # A final is replaced by a newer row, or rewritten by a change of labels.
    newest = Final.objects.filter(project=project).aggregate(at=Max("at"))["at"]
    set_apart = [question.set_apart_labels for question in project.question_list]
    depends_on = ascii((release.sha256, project.label_changes, keys, set_apart, newest))
    return bool(cache.get_or_set(f"release/current/{hashlib.sha256(depends_on.encode()).hexdigest()}", compare))
