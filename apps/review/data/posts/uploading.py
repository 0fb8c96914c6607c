"""Files of posts that wait on the preview page. Erasure and expiry discard them, as they do a failed import's."""

from typing import IO, Any

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.jobs import uploads
from apps.jobs.models import ACTIVE, Job
from apps.people.models import User
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.data import importing
from apps.review.models import PostsUpload

GONE = "That file has been imported or discarded, or has expired."


def waiting(project: Project) -> QuerySet[PostsUpload]:
    """Those that were never imported, or whose import stopped. The latest comes first."""
    return PostsUpload.objects.filter(project=project).exclude(job__state__in=[*ACTIVE, Job.State.DONE]).order_by("-pk")


def keep_upload(*, actor: User, project: Project, content: IO[bytes]) -> PostsUpload:
    require_review(actor, project, Role.MANAGER)
    project.require_not_archived()
    file = uploads.keep(content)
    with transaction.atomic():
        upload = PostsUpload.objects.create(project=project, file=file)
        audit.record(actor, project, "upload.kept", upload=upload.pk)
    return upload


@transaction.atomic
def import_upload(*, actor: User, project: Project, upload: PostsUpload, **options: Any) -> Job:
    """Sent twice, it starts one job."""
    require_review(actor, project, Role.MANAGER)
    if not (locked := PostsUpload.objects.select_for_update().filter(project=project, pk=upload.pk).first()):
        raise Refused(GONE)
    if not (locked.job and locked.job.state in (*ACTIVE, Job.State.DONE)):
        locked.job = importing.start_import(actor=actor, project=project, kind="posts", content=locked.file, **options)
        locked.save(update_fields=["job"])
    return locked.job


@transaction.atomic
def discard_upload(*, actor: User, project: Project, upload: PostsUpload) -> None:
    require_review(actor, project, Role.MANAGER)
    if locked := PostsUpload.objects.select_for_update().filter(project=project, pk=upload.pk).first():
        if Job.objects.filter(project=project, state__in=ACTIVE, arguments__upload=locked.file).exists():
            raise Refused("The file is being imported. Cancel its job first.")
        audit.record(actor, project, "upload.discarded", upload=locked.pk)
        locked.delete()
        transaction.on_commit(lambda: default_storage.delete(upload.file))
