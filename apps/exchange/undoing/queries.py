"""What imports have added, for the import page and the confirmation of an undo."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from apps.annotation.models import Annotation, Lease
from apps.core.wording import counted
from apps.exchange.id_ranges import overlaps, size_of, union
from apps.exchange.importing.comparing import COMPLETED, GIVEN_PARTS, GIVEN_TEXT, REPLACED
from apps.exchange.models import SUMS, ImportedChunk, in_words
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.taggers.models import Version


def listed(counts: Mapping[str, int]) -> str:
    return in_words(counts) or "no items or answers"


def chunks_of(job: Job) -> QuerySet[ImportedChunk]:
    return ImportedChunk.objects.filter(job=job).order_by("pk")


def latest_imports(project: Project, count: int) -> list[tuple[Job, str]]:
    """Each with what it added, in words."""
    chunks = ImportedChunk.objects.filter(project=project)
    rows: list[Any] = list(chunks.values("job").annotate(**SUMS).order_by("-job")[:count])
    jobs = Job.objects.in_bulk([row["job"] for row in rows])
    return [(jobs[row["job"]], in_words(row) or _changes_in_words(jobs[row["job"]])) for row in rows]


def _changes_in_words(job: Job) -> str:
    changed = sum(map(size_of, chunks_of(job).filter(is_undone=False).values_list("extended", flat=True)))
    return f"changes to {counted(changed, 'item')}" if changed else listed({})


def allows_agreement(project: Project, job: Job) -> bool:
    """Whether the import had annotations, and the project has at least two annotators."""
    if job.is_active or not chunks_of(job).filter(is_undone=False, annotations__gt=0).exists():
        return False
    answers = Annotation.objects.filter(project=project)
    return answers.exclude(annotator__in=list(answers.values_list("annotator", flat=True)[:1])).exists()


def undo_effects(project: Project, job: Job) -> dict[str, Any]:
    chunks = list(chunks_of(job))
    new = union(each for chunk in chunks for each in chunk.new_items)
    labels = {pk for chunk in chunks for pk in chunk.labels}
    held = Lease.objects.filter(project=project, state=Lease.State.HELD).values_list("item", "annotator")
    notes = sum((Counter(chunk.notes) for chunk in chunks if not chunk.is_undone), Counter[str]())
    return {
        "in_words": in_words(chunks_of(job).aggregate(**SUMS)),
        "texts": notes[GIVEN_TEXT],
        "parts": notes[GIVEN_PARTS],
        "completed": notes[COMPLETED],
        "replaced": notes[REPLACED],
        "corrected_keys": list(dict.fromkeys(key for chunk in chunks for key in chunk.corrected_keys)),
        "extended": sum(size_of(chunk.extended) for chunk in chunks if not chunk.is_undone),
        "labels": [it.name for question in project.question_list for it in question.label_list if it.pk in labels],
        "questions": [it.key for it in project.question_list if any(it.pk in chunk.questions for chunk in chunks)],
        "meta_keys": list(dict.fromkeys(key for chunk in chunks for key in (*chunk.meta_keys, *chunk.given_meta))),
        "readers": len({person for item, person in held if overlaps(new, item, item)}),
        "has_trained": Version.objects.filter(project=project, created_at__gte=job.created_at).exists(),
    }
