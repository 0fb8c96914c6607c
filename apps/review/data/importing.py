"""Importing posts, follows and lists as a job. Nothing that it says or records names an account."""

import tempfile
from collections.abc import Iterator
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import IO, Any

from django.core.files.storage import default_storage
from django.db import DatabaseError

from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.formats.doubts import Choice
from apps.formats.mapping.choices import SHORTHANDS
from apps.formats.records import BadRow, FormatError, ReadOptions
from apps.jobs import outages, uploads
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.running import JobRefused, Outcome, Progress, Run
from apps.jobs.tally import Tally
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.data import lists
from apps.review.data.posts import spool
from apps.review.data.posts.writing import write_posts
from apps.review.data.writing import ROWS_PER_TRANSACTION, write_follows
from apps.review.models import Group, Post, PostsUpload, Setup
from apps.review.readers.follows import read_follows
from apps.review.readers.lists import read_list
from apps.review.readers.names import canonical
from apps.review.readers.posts import PostsFile
from apps.review.readers.rows import LeftOut, PostRow

JOB = "import-review"
TITLES = {
    "posts": "Import posts",
    "follows": "Import follows",
    "listed": "Import the listed accounts",
    "comparison": "Import the comparison list",
    "control": "Import the control list",
}


def start_import(
    *,
    actor: User,
    project: Project,
    kind: str,
    content: IO[bytes] | str,
    owner: str = "",
    encoding: str | None = None,
    sheet: str | None = None,
    date_order: str | None = None,
    skip_bad: bool = False,
    replace: bool = False,
    send: bool = True,
    **mapping: Any,
) -> Job:
    """Takes no file name, which would be shown and stored: such files are often named after an account.

    `content` may be the name of a kept upload. `mapping` is for posts: fields of `Mapping`, and `new_mapping`.
    """
    require_review(actor, project, Role.MANAGER)
    if kind not in TITLES:
        raise Refused(f"A file for review holds one of: {', '.join(TITLES)}.")
    arguments = {"kind": kind, "owner": owner if kind == "follows" else "", "encoding": encoding, "skip_bad": skip_bad}
    arguments |= {"sheet": sheet, "date_order": date_order, "replace": replace and kind in Group.values}
    arguments |= mapping if kind == "posts" else {}
    return jobs.start(
        actor=actor,
        project=project,
        name=JOB,
        title=TITLES[kind],
        queue=Queue.FILES,
        arguments={"upload": content if isinstance(content, str) else uploads.keep(content), **arguments},
        send=send,
    )


def run_import(run: Run) -> Outcome:
    job = run.job
    options = {name: value for name, value in job.arguments.items() if name != "upload"}
    if not job.arguments["upload"] or not default_storage.exists(job.arguments["upload"]):
        raise Refused("The file is no longer kept. Import it again.")
    try:
        outcome = uploads.consume(
            run,
            lambda path: _import_file(job, path=path, progress=run.progress, **options),
        )
    except Exception as error:
        if outages.behind(error) is outages.DATABASE_AWAY:
            raise  # the job runs again once the database is back, and needs its file
        if options["kind"] in Group.values:
            _discard_upload(job)
            if isinstance(error, JobRefused) and "choices" in (error.remedy or {}):
                ways = [Choice(way["title"], way["arguments"]) for way in (error.remedy or {})["choices"]]
                advice = "Import the list again, with the answer."
                raise JobRefused(f"{error} {advice}", details=[f"{way.title}: {way.flags}" for way in ways]) from None
            if isinstance(error, JobRefused) and error.remedy:
                advice = "Mend the list, or import it again and choose to skip the rows that cannot be read."
                raise JobRefused(f"{error} {advice}", details=error.details) from None
        if isinstance(error, DatabaseError):
            # The database's own words may quote a row, and would reach the page and the log.
            raise Refused(f"The database stopped the import ({type(error).__name__}). Import the file again.") from None
        raise
    _discard_upload(job)
    return outcome


def _discard_upload(job: Job) -> None:
    default_storage.delete(job.arguments["upload"])
    PostsUpload.objects.filter(project=job.project_id, file=job.arguments["upload"]).delete()
    # A sheet too may be named after an account, and so may a column where there is no header.
    kept = {name: value for name, value in job.arguments.items() if name not in ("columns", *SHORTHANDS)}
    Job.objects.filter(pk=job.pk).update(arguments=kept | {"upload": "", "owner": "", "sheet": None}, remedy=None)


def discard_uploads(*, project: Project, before: datetime) -> None:
    """Remove the files that were uploaded, or whose import stopped, before then, and those of stopped lists."""
    for upload in PostsUpload.objects.filter(project=project, job=None, created_at__lte=before):
        default_storage.delete(upload.file)
        upload.delete()
    for job in Job.objects.filter(project=project, name=JOB).exclude(state__in=ACTIVE):
        if job.arguments.get("upload") and (job.touched_at <= before or job.arguments["kind"] in Group.values):
            _discard_upload(job)


def _import_file(
    job: Job,
    *,
    kind: str,
    path: Path,
    skip_bad: bool = False,
    replace: bool = False,
    progress: Progress,
    **options: Any,
) -> Outcome:
    """A bad row is found before anything is written."""
    actor, project = job.actor, job.project
    require_review(actor, project, Role.MANAGER)
    if kind == "posts":
        return _import_posts(job, path, skip_bad=skip_bad, progress=progress, **options)
    tally = Tally()
    if kind in Group.values:
        options |= {"group": kind, "has_domains_as_names": lists.has_domains_as_names(project)}

    def read(tally: Tally) -> Iterator[Any]:
        return _good(_read(kind, path, tally, **options), tally)

    try:
        total = sum(1 for _ in _reporting(read(tally), 0, "Reading rows", progress))
    except FormatError as error:
        raise JobRefused.of_file(error) from None
    tally.refuse_bad_rows(good=total, skip_bad=skip_bad)
    if kind in Group.values:
        if not total:
            raise Refused("Nothing was imported. The list names no account.")
        progress(0, 0, "Saving the list")
        lists.write_list(
            actor=actor, project=project, group=kind, rows=read(Tally()), replace=replace, notes=tally.notes
        )
        return tally.outcome(lists.describe(project, kind))
    # Recorded first, so that an import that is cancelled halfway has its event too.
    audit.record(actor, project, "review.imported", kind=kind, rows=total)
    rows = _reporting(read(Tally()), total, "Saving rows", progress)
    added = write_follows(project=project, follows=rows, notes=tally.notes)
    return tally.outcome(f"Added {counted(added, 'follow')}.")


def _import_posts(
    job: Job, path: Path, *, skip_bad: bool, progress: Progress, owner: str, new_mapping: bool = False, **options: Any
) -> Outcome:
    project, tally = job.project, Tally()
    remembered = None if new_mapping else Setup.of(project).posts_mapping
    with tempfile.TemporaryFile() as held:
        try:
            file = PostsFile(path, ReadOptions(**options, remembered=remembered))
            rows = _good(_rejecting_reused_ids(file.read(tally.notes)), tally)
            total = spool.write(held, _reporting(rows, 0, "Reading rows", progress))
        except FormatError as error:
            raise JobRefused.of_file(error) from None
        tally.refuse_bad_rows(good=total, skip_bad=skip_bad)
        audit.record(job.actor, project, "review.imported", kind="posts", rows=total)
        stored = Post.objects.filter(project=project).exclude(added_by=job)
        # A bare quotation adds no post, but it mends one that has the quotation for its own words.
        bare = [file.wordless[key] for key in stored.filter(among("key", file.wordless)).values_list("key", flat=True)]
        tally.notes[LeftOut.NO_TEXT.value] -= len(bare)
        rows = _reporting(chain(spool.read(held), bare), total + len(bare), "Saving rows", progress)
        message = write_posts(job=job, posts=rows, notes=tally.notes)
    still_held = stored.filter(among("key", file.dropped)).count()
    tally.notes["posts left out here, but held from an earlier import; they stay"] = still_held
    return tally.outcome(message, _remember(project, file, afresh=new_mapping))


def _remember(project: Project, file: PostsFile, *, afresh: bool) -> list[str]:
    """Keep the mapping for the next file. Returns a remark, if it was a ready-made or a remembered one."""
    mapping = file.mapping.to_remember() if file.is_flat else None
    if mapping or afresh:
        Setup.objects.filter(project=project).update(posts_mapping=mapping)
    source = file.mapping.layout.assignment.source if file.is_flat else ""
    return [f"read like {source}"] if source else []


def _read(
    kind: str, path: Path, tally: Tally, *, owner: str = "", date_order: str | None = None, **options: Any
) -> Iterator[Any]:
    if kind == "follows":
        return read_follows(path, owner=owner, notes=tally.notes, **options)
    return read_list(path, notes=tally.notes, **options)


def _good(rows: Iterator[Any], tally: Tally) -> Iterator[Any]:
    for row in rows:
        if isinstance(row, BadRow):
            tally.reject(row.line, row.cause)
        else:
            yield row


def _rejecting_reused_ids(rows: Iterator[PostRow | BadRow]) -> Iterator[PostRow | BadRow]:
    """A post's id may repeat with an edited text, but not with another author."""
    authors: dict[int, int] = {}  # as hashes, to keep a million posts small
    for row in rows:
        if isinstance(row, PostRow):
            author = hash(canonical(row.author.key))
            if authors.setdefault(hash(row.key), author) != author:
                yield BadRow(row.line, "an earlier post of another account has this id; each post needs its own")
                continue
        yield row


def _reporting(rows: Iterator[Any], total: int, message: str, progress: Progress) -> Iterator[Any]:
    for done, row in enumerate(rows):
        if done % ROWS_PER_TRANSACTION == 0:
            progress(done, total, message)
        yield row
