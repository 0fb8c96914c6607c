"""Files that wait on the upload page to be imported."""

import shutil
import tempfile
import zipfile
from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import IO

from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.exchange.access import require_importing
from apps.exchange.models import Upload
from apps.jobs import uploads
from apps.jobs.models import ACTIVE, Job
from apps.people.models import User
from apps.projects.models import Project

DAYS_KEPT = 7
# Other jobs' files expire by rules of their own.
_JOBS_WITH_UPLOADS = ("import", "import-gazetteer")


def waiting(project: Project) -> QuerySet[Upload]:
    """Uploads that were never imported, or whose import failed. The latest comes first."""
    return Upload.objects.filter(project=project).exclude(job__state__in=[*ACTIVE, Job.State.DONE]).order_by("-pk")


def keep_upload(*, actor: User, project: Project, files: Sequence["File[bytes]"]) -> Upload:
    """Several files, such as brat's, are kept as one zip."""
    require_importing(actor, project)
    name = files[0].name or "file"
    if len(files) == 1:
        file = uploads.keep(files[0])
    else:
        name = f"{name[:200]} and {len(files) - 1:,} more"
        with tempfile.TemporaryFile() as packed:
            _pack(files, packed)
            file = uploads.keep(packed)
    with transaction.atomic():
        upload = Upload.objects.create(project=project, file=file, name=name[:255], size=default_storage.size(file))
        audit.record(actor, project, "upload.kept", upload=upload.pk)
    return upload


def _pack(files: Sequence["File[bytes]"], packed: IO[bytes]) -> None:
    if repeated := [name for name, count in Counter(file.name for file in files).items() if count > 1]:
        raise Refused(f"Two of the files are called “{repeated[0]}”. Rename one, or pack their folders as a zip.")
    with zipfile.ZipFile(packed, "w") as archive:
        for file in sorted(files, key=lambda file: file.name or ""):
            with archive.open(file.name or "file", "w", force_zip64=True) as member:
                shutil.copyfileobj(file, member)
    packed.seek(0)


@transaction.atomic
def discard_upload(*, actor: User, project: Project, upload: Upload) -> None:
    require_importing(actor, project)
    if locked := Upload.objects.select_for_update().filter(project=project, pk=upload.pk).first():
        if Job.objects.filter(project=project, state__in=ACTIVE, arguments__upload=locked.file).exists():
            raise Refused(f"“{locked}” is being imported. Cancel its job first.")
        audit.record(actor, project, "upload.discarded", upload=locked.pk)
        locked.delete()
        transaction.on_commit(lambda: default_storage.delete(upload.file))


def prune_uploads() -> None:
    """Delete the files that were never imported, or were refused or cancelled, some days after their last use."""
    before = timezone.now() - timedelta(days=DAYS_KEPT)
    unfinished = Job.objects.filter(name__in=_JOBS_WITH_UPLOADS).exclude(state=Job.State.DONE)
    old: set[str] = set()
    wanted: set[str] = set()
    for job in unfinished.only("arguments", "state", "touched_at"):
        (wanted if job.is_active or job.touched_at > before else old).add(job.arguments["upload"])
    for file, created_at in Upload.objects.values_list("file", "created_at"):
        (wanted if created_at > before else old).add(file)
    for file in old - wanted:
        default_storage.delete(file)
    for upload in Upload.objects.filter(created_at__lte=before):
        if upload.file not in wanted:
            upload.delete()
