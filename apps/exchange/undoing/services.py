from collections import Counter
from typing import Any

from django.db import transaction

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.exchange import services as importing
from apps.exchange.access import require_importing
from apps.exchange.id_ranges import size_of
from apps.exchange.models import ImportedChunk, in_words
from apps.exchange.undoing import removing
from apps.exchange.undoing.obstacles import obstacles
from apps.exchange.undoing.queries import chunks_of, listed
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import Outcome, Run
from apps.people.models import User
from apps.projects.models import Project
from apps.taggers import showing

JOB = "undo-import"
_MOST_CHUNKS_WITHOUT_WORKER, _MOST_ITEMS_WITHOUT_WORKER = 4, 2000
_REMOVED = "items.removed"


def check_undo(*, actor: User, project: Project, job: Job) -> None:
    """Refuses, with the reason, unless the import can be undone now."""
    require_importing(actor, project)
    if job.project_id != project.pk or job.name != importing.JOB:
        raise Refused(f"Job {job.pk} is not an import of “{project.slug}”.")
    _check_has_stopped(job)
    chunks = list(chunks_of(job))
    if not chunks:
        raise Refused(f"“{job}” has nothing to undo: it added nothing, or has been undone already.")
    running = Job.objects.filter(project=project, state=Job.State.RUNNING).exclude(queue=Queue.PREVIEWS)
    if other := running.exclude(name=JOB).first():
        raise Refused(f"“{other}” is running, and may be using these items. Wait for it or cancel it, then undo.")
    left = [chunk for chunk in chunks if not chunk.is_undone]
    # A large import gets the quick check here, and the exact one in its job.
    for group in [[chunk] for chunk in left] if len(left) <= _MOST_CHUNKS_WITHOUT_WORKER else [left]:
        _check_is_untouched(project, job, group)


def _check_has_stopped(job: Job) -> None:
    if Job.objects.filter(pk=job.pk, state__in=ACTIVE).exists():
        raise Refused(f"“{job}” has not ended. Wait for it or cancel it, then undo it.")


def _check_is_untouched(project: Project, job: Job, chunks: list[ImportedChunk]) -> None:
    for _, reason in obstacles(project, chunks):
        raise Refused(f"“{job}” cannot be undone. {reason}")


@transaction.atomic
def start_undo(*, actor: User, project: Project, job: Job, send: bool = True, at_once: bool = True) -> Job:
    """Undo the import `job`. With `at_once`, a small one is undone in this transaction, without a worker."""
    require_importing(actor, project)
    list(Job.objects.select_for_update(no_key=True).filter(pk=job.pk).values_list("pk"))
    if begun := Job.objects.filter(project=project, name=JOB, state__in=ACTIVE, arguments__import=job.pk).first():
        return begun
    chunks = list(chunks_of(job).filter(project=project)[: _MOST_CHUNKS_WITHOUT_WORKER + 1])
    size = sum(size_of(chunk.new_items + chunk.extended) for chunk in chunks)
    at_once = at_once and len(chunks) <= _MOST_CHUNKS_WITHOUT_WORKER and size <= _MOST_ITEMS_WITHOUT_WORKER
    if at_once:
        removing.lock_items(project, chunks)
    check_undo(actor=actor, project=project, job=job)
    undo = jobs.start(
        actor=actor,
        project=project,
        name=JOB,
        title=f"Undo “{job}”",
        queue=Queue.FILES,
        arguments={"import": job.pk},
        send=send and not at_once,
    )
    if at_once:
        counts = sum((removing.remove_chunk(project, each) for each in chunks if not each.is_undone), Counter[str]())
        outcome = _finish(undo, chunks, counts, spared=0)
        undo.state, undo.message, undo.details = Job.State.DONE, outcome.message, list(outcome.details)
        undo.save(update_fields=["state", "message", "details"])
    return undo


def run_undo(run: Run) -> Outcome:
    undo, project = run.job, run.job.project
    require_importing(undo.actor, project)
    job = Job.objects.get(project=project, pk=undo.arguments["import"])
    chunks = list(chunks_of(job))
    if not chunks:
        return Outcome("Nothing was left to undo.")
    left = [chunk for chunk in chunks if not chunk.is_undone]
    if len(left) == len(chunks):
        for done, chunk in enumerate(left):
            run.progress(done, len(left), "Checking that nobody has worked on it, in parts")
            _check_is_untouched(project, job, [chunk])
    # In the order of serving, so that few items are served only to go.
    for done, chunk in enumerate(left):
        run.progress(done, len(left), "Removing it, in parts")
        with transaction.atomic():
            run.confirm()
            _check_has_stopped(job)
            removing.lock_items(project, [chunk])
            # Keep the items that were answered since the check, and go on: stopping would leave half an import.
            worked_on = {item_id for item_id, _ in obstacles(project, [chunk])}
            removed = removing.remove_chunk(project, chunk, keep=worked_on)
            facts: dict[str, Any] = {"items": removed["item"], "went": removed, "spared": len(worked_on)}
            audit.record(undo.actor, project, _REMOVED, job=job.pk, undo=undo.pk, **facts)
    with transaction.atomic():
        run.confirm()
        _check_has_stopped(job)
        # From the audit log, so that a resumed job counts its earlier runs too.
        steps = [each.data for each in Event.objects.filter(project=project, action=_REMOVED, data__undo=undo.pk)]
        counts = sum((Counter(step["went"]) for step in steps), Counter[str]())
        spared = sum(step["spared"] for step in steps)
        return _finish(undo, list(chunks_of(job).filter(is_undone=True)), counts, spared=spared)


def _finish(undo: Job, chunks: list[ImportedChunk], counts: dict[str, Any], *, spared: int) -> Outcome:
    notes = removing.remove_leftovers(undo.actor, undo.project, chunks)
    audit.record(undo.actor, undo.project, "import.undone", job=undo.arguments["import"], spared=spared, **counts)
    but = f", and kept {counted(spared, 'item')} that someone worked on meanwhile" if spared else ""
    if any(chunk.given_prediction for chunk in chunks):
        showing.changed(undo.actor, undo.project)
    Job.objects.filter(pk=undo.arguments["import"]).update(result=None)  # the mapping that it left for the next file
    return Outcome(f"{_in_words(counts)}{but}.", [f"{note}: {count:,}" for note, count in notes.items()])


def _in_words(counts: dict[str, Any]) -> str:
    def named(**nouns: str) -> str:
        return joined(counted(counts[key], noun) for key, noun in nouns.items() if counts.get(key))

    # Beside items, answers or texts, the metadata that came with them goes without saying.
    removed = ", ".join(
        filter(None, (in_words(counts), named(texts_removed="text", parts_removed="item’s parts,items’ parts")))
    )
    removed = removed or named(values_removed="metadata value")
    if restored := named(values_restored="metadata value", answers_restored="answer"):
        return f"Removed {removed}, and restored {restored}" if removed else f"Restored {restored}"
    return f"Removed {removed or listed(counts)}"
