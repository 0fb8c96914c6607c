"""Writes a whole spool, in many short transactions, since a long one would stall every annotator."""

from itertools import chain, islice

from apps.exchange.importing import writing
from apps.exchange.importing.annotators import Annotators
from apps.exchange.importing.changes import Changes, changes_of, comparer_for
from apps.exchange.importing.matching import KNOWN, Overlap
from apps.exchange.importing.options import ImportOptions
from apps.exchange.importing.reading import Reading
from apps.exchange.importing.spool import Spool
from apps.exchange.importing.undo_log import changed_before
from apps.exchange.models import SUMS, ImportedChunk
from apps.jobs.pacing import Pace
from apps.jobs.running import JobRefused, Progress, Run
from apps.people.models import User
from apps.projects.models import Project


def save_spool(
    *,
    actor: User,
    project: Project,
    spool: Spool,
    options: ImportOptions,
    tally: Reading,
    annotators: Annotators,
    progress: Progress,
    run: Run | None,
) -> Changes:
    """Returns what was stored, which the tally then counts too. If there is a doubt, it refuses before it writes."""
    job = run.job if run else None
    planned = None
    if tally.overlap is Overlap.WHOLE and all(name == user for name, user in annotators.usernames.items()):
        planned = Changes()
    elif tally.overlap is not Overlap.NO_ANSWERS:
        planned = changes_of(project, spool, annotators, options, progress)
    if planned and planned.doubt:
        raise JobRefused.of_file(planned.doubt) from planned.doubt
    # A resumed job meets the items of its earlier runs. They count as added, not as already there.
    earlier, earlier_notes = ImportedChunk.objects.filter(job=job).aggregate(**SUMS), changed_before(job)
    tally.notes[KNOWN] = max(0, tally.notes[KNOWN] - earlier["item"])
    comparer = comparer_for(project, spool, options.differing, options.ruled_out)
    total, done, updated = len(spool), 0, 0
    if planned and planned.is_nothing:
        tally.notes.update(planned.notes)
    else:
        with Pace(writing.ACTION) as pace:
            batches = writing.batches(chain.from_iterable(spool.chunks()), pace)
            for first in batches:
                progress(done, total, "Saving items")
                with pace.transaction():
                    if run:
                        run.confirm()  # a chunk written after a cancellation could be missed by an undo
                    for records in chain([first], islice(batches, pace.batches_per_commit(done) - 1)):
                        updated += writing.write_chunk(
                            actor=actor,
                            project=project,
                            records=records,
                            tally=tally,
                            job=job,
                            annotators=annotators,
                            comparer=comparer,
                        )
                        done += len(records)
    tally.added.update(earlier)
    tally.notes.update(earlier_notes)
    return Changes(tally.added, tally.notes, updated)
