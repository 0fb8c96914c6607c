"""What imports have added, for the import page and the confirmation of an undo."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet, Sum

from apps.annotation.models import Annotation, Lease
from apps.core.wording import counted
from apps.exchange.id_ranges import overlaps, size_of, union
from apps.exchange.models import NOUNS, ImportedChunk
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.taggers.models import Version


@dataclass(frozen=True)
class ImportSummary:
    job: Job
    added: dict[str, int]

    @property
    def in_words(self) -> str:
        return in_words(self.added)


@dataclass(frozen=True)
class UndoEffects:
    """What an undo would remove."""

    in_words: str
    extended: int  # items that existed before, and stay
    labels: list[str]
    meta_keys: list[str]
    readers: int  # annotators who have one of its items on screen
    has_trained: bool


def in_words(counts: dict[str, int]) -> str:
    return ", ".join(counted(counts[noun], noun) for noun in NOUNS if counts.get(noun)) or "no items or answers"


def counts_of(chunks: list[ImportedChunk]) -> dict[str, int]:
    return {noun: sum(getattr(chunk, f"{noun}s") for chunk in chunks if not chunk.is_undone) for noun in NOUNS}


def chunks_of(job: Job) -> QuerySet[ImportedChunk]:
    return ImportedChunk.objects.filter(job=job).order_by("pk")


def latest_imports(project: Project, count: int) -> list[ImportSummary]:
    sums = {noun: Sum(f"{noun}s", filter=Q(is_undone=False), default=0) for noun in NOUNS}
    chunks = ImportedChunk.objects.filter(project=project)
    rows: list[Any] = list(chunks.values("job").annotate(**sums).order_by("-job")[:count])
    jobs = Job.objects.in_bulk([row["job"] for row in rows])
    return [ImportSummary(jobs[row["job"]], {noun: row[noun] for noun in NOUNS}) for row in rows]


def allows_agreement(project: Project, imported: ImportSummary) -> bool:
    """Whether the import had annotations, and the project has at least two annotators."""
    if imported.job.is_active or not imported.added["annotation"]:
        return False
    answers = Annotation.objects.filter(project=project)
    return answers.exclude(annotator__in=list(answers.values_list("annotator", flat=True)[:1])).exists()


def undo_effects(project: Project, job: Job) -> UndoEffects:
    chunks = list(chunks_of(job))
    new = union(each for chunk in chunks for each in chunk.new_items)
    labels = {pk for chunk in chunks for pk in chunk.labels}
    held = Lease.objects.filter(project=project, state=Lease.State.HELD).values_list("item", "annotator")
    return UndoEffects(
        in_words=in_words(counts_of(chunks)),
        extended=sum(size_of(chunk.extended) for chunk in chunks if not chunk.is_undone),
        labels=[label.name for label in project.question.label_list if label.pk in labels],
        meta_keys=list(dict.fromkeys(key for chunk in chunks for key in (*chunk.meta_keys, *chunk.given_meta))),
        readers=len({person for item, person in held if overlaps(new, item, item)}),
        has_trained=Version.objects.filter(project=project, created_at__gte=job.created_at).exists(),
    )
