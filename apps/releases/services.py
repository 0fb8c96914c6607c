import hashlib
import tempfile
import uuid
from contextlib import suppress
from dataclasses import asdict
from itertools import islice
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from apps.annotation.services.blindness import record_seen
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.corpus.models import Item
from apps.exchange.raters import record_sharing
from apps.gazetteer.models import Entry, State
from apps.gazetteer.services.harvesting import harvest
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.jobs.running import Outcome, Run
from apps.labels import progress
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.releases import archive, earlier, stored
from apps.releases.collecting import has_anything
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from apps.splits import queries as splits
from apps.splits.models import Publication

JOB = "release"
_ATTEMPTS = 3


def _check(actor: User, project: Project, options: ReleaseOptions) -> None:
    require(actor, project, Role.MANAGER)
    project.require_question()
    options.check(project)
    # Names that differ only in case would be one file on many disks.
    if taken := Release.objects.filter(project=project, name__iexact=options.name).first():
        raise Refused(f"There is already a release “{taken}”, and a release never changes. Choose another name.")
    progress.check_finished(project)


def start_release(*, actor: User, project: Project, options: ReleaseOptions, send: bool = True) -> Job:
    _check(actor, project, options)
    if not has_anything(project):
        raise Refused(archive.NO_FINALS)
    return jobs.start(
        actor=actor,
        project=project,
        name=JOB,
        title=f"Release {options.name}",
        queue=Queue.FILES,
        arguments=asdict(options) | {name: list(getattr(options, name)) for name in ("columns", "traits", "free_text")},
        send=send,
    )


def run_release(run: Run) -> Outcome:
    release = Release.objects.filter(job=run.job).first() or _make(run)
    project, manifest = run.job.project, release.manifest
    # The gazetteer may hold names from items that have just become test items.
    if Entry.objects.filter(project=project, state=State.HARVESTED).exists():
        harvest(actor=run.job.actor, project=project)
    sizes = ", ".join(f"{split['items']:,} {split['name']}" for split in manifest["splits"])
    message = f"Released {counted(manifest['items'], 'item')} as {release}: {sizes}."
    if disputed := manifest.get("disputed"):
        message += f" {counted(disputed, 'is in dispute and has,are in dispute and have')} no final."
    if keys := manifest.get("free_text_left_out"):
        message += f" The free text of {joined(f'“{key}”' for key in keys)} is left out."
    return Outcome(message, manifest["split_notes"])


class _StaleSplits(Exception):
    """Another release or a training has assigned splits since this release assigned its own."""


def _make(run: Run) -> Release:
    for release in earlier.unrecorded(run.job.project):
        run.progress(0, 0, f"Reading the splits of {release}")
        earlier.record(release)
    for _ in range(_ATTEMPTS):
        with suppress(_StaleSplits):
            return _attempt(run)
    raise Refused("Taggers were being trained, or other releases made, at the same time. Try again when they are done.")


def _attempt(run: Run) -> Release:
    job, options = run.job, ReleaseOptions(**run.job.arguments)
    _check(job.actor, job.project, options)
    release, before = Release(project=job.project, job=job, name=options.name), splits.latest_ids(job.project)
    with tempfile.TemporaryFile() as content:
        release.manifest, placed = archive.write(content, job.project, options, run.progress)
        release.size = content.tell()
        content.seek(0)
        release.sha256 = hashlib.file_digest(content, "sha256").hexdigest()
        release.file = default_storage.save(f"releases/{uuid.uuid4().hex}.zip", File(content))
    try:
        with transaction.atomic():
            # Under the project's lock, so that of two jobs with one name the second is refused.
            project = Project.objects.select_for_update(no_key=True).get(pk=job.project_id)
            _check(job.actor, project, options)
            if project.label_changes != job.project.label_changes:
                raise Refused("Labels or names changed while the release was being made. Try again.")
            if splits.latest_ids(project) != before:
                raise _StaleSplits
            run.saved(f"It had already made the release {release}.")
            release.save()
            Publication.objects.create(
                project=project, name=release.name, sha256=release.sha256, options=asdict(options.plan), splits=placed
            )
            audit.record(job.actor, job.project, "release.created", name=release.name, sha256=release.sha256)
            if options.traits:
                raters = release.manifest["annotators_with_traits"]
                record_sharing(job.actor, job.project, options.traits, raters, f"the release “{release}”")
    except BaseException:
        default_storage.delete(release.file)
        raise
    return release


def record_earlier(project: Project) -> None:
    """Record the splits of older releases. One whose zip is lost is skipped: only a new release is refused for it."""
    for release in earlier.unrecorded(project):
        with suppress(Refused):
            earlier.record(release)


def download(*, actor: User, release: Release) -> IO[bytes]:
    """The zip, checked against its checksum. The caller closes it."""
    project = release.project
    require(actor, project, Role.MANAGER)
    content = stored.open_verified(release)
    try:
        if actor.kind == User.Kind.PERSON:
            keys = (line["id"] for _, line in stored.lines(release))
            while chunk := list(islice(keys, 900)):
                items = Item.objects.filter(project=project, key__in=chunk).defer("text", "meta")
                record_seen(actor=actor, project=project, items=list(items))
        audit.record(actor, project, "release.downloaded", name=release.name)
    except BaseException:
        content.close()
        raise
    return content


def delete_release(*, actor: User, release: Release) -> None:
    """Its items keep their splits, since it may have been published."""
    require(actor, release.project, Role.MANAGER)
    record_earlier(release.project)
    with transaction.atomic():
        if Release.objects.filter(pk=release.pk).delete()[0]:
            audit.record(actor, release.project, "release.deleted", name=release.name, sha256=release.sha256)
            transaction.on_commit(lambda: default_storage.delete(release.file))
