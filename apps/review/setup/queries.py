"""What the set-up pages show. No list appears by name, and the comparison list not even by its size."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q

from apps.jobs.models import Job
from apps.projects.models import Project
from apps.review.data import lists
from apps.review.data.importing import JOB
from apps.review.data.posts import undoing
from apps.review.models import Follow, Group, Post, Setup, TopicModel

_SAMPLES_SHOWN = 3
_FILES = {
    "posts": ("Posts", "By your community's accounts, and by those on the three lists."),
    "follows": ("Follows", "Optional. A table with the columns “account” and “follows”."),
    Group.LISTED.value: ("Listed accounts", "Known for trans-exclusionary rhetoric, as on your block list."),
    Group.COMPARISON.value: ("Comparison list", "Trans-friendly accounts, which talk about the same subject."),
    Group.CONTROL.value: ("Control list", "Ordinary accounts, picked at random."),
}


@dataclass(frozen=True)
class ImportStatus:
    """One of the five kinds of file, how many rows of it are stored, and its last import."""

    kind: str
    title: str
    about: str
    noun: str
    count: int | None  # None: not empty, but the size is secret
    job: Job | None

    @property
    def is_filled_list(self) -> bool:
        return self.kind in Group.values and self.count != 0


def import_statuses(project: Project) -> list[ImportStatus]:
    counts: dict[str, int | None] = {group: lists.size(project, group) for group in (Group.LISTED, Group.CONTROL)}
    counts[Group.COMPARISON] = None if Setup.of(project).comparison_given_at else 0
    counts["posts"] = Post.objects.filter(project=project).count()
    counts["follows"] = Follow.objects.filter(account__project=project).count()
    imports = Job.objects.filter(project=project, name=JOB).order_by("pk")
    if undo := latest_undo(project):  # what an earlier import of posts said may have been taken back
        imports = imports.exclude(arguments__kind="posts", pk__lt=undo.pk)
    return [
        ImportStatus(
            kind,
            title,
            about,
            noun="account" if kind in Group.values else kind.removesuffix("s"),
            count=counts[kind],
            job=imports.filter(arguments__kind=kind).last(),
        )
        for kind, (title, about) in _FILES.items()
    ]


def latest_undo(project: Project) -> Job | None:
    """Unless posts have been imported since."""
    jobs = Job.objects.filter(Q(name=undoing.JOB) | Q(name=JOB, arguments__kind="posts"), project=project)
    last = jobs.order_by("pk").last()
    return last if last and last.name == undoing.JOB else None


def topics_with_samples(model: TopicModel) -> list[dict[str, Any]]:
    ids = [post for topic in model.topics for post in topic["samples"]]
    texts = dict(Post.objects.filter(project=model.project_id, pk__in=ids, set_aside=False).values_list("pk", "text"))
    return [
        topic | {"samples": [texts[post] for post in topic["samples"] if post in texts][:_SAMPLES_SHOWN]}
        for topic in model.topics
    ]
