import io

import pytest

from apps.jobs import running
from apps.jobs.models import Job
from apps.review.data.importing import JOB, run_import, start_import
from apps.review.models import Account, Group, Post


@pytest.fixture
def project(cast):
    return cast.project("review", labels=(), slug="queue")


@pytest.fixture
def load(cast, project, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path

    def load(kind, content, **options):
        file = io.BytesIO(content.encode())
        job = start_import(actor=cast.manager, project=project, kind=kind, content=file, send=False, **options)
        running.run(job.pk, {JOB: run_import})
        return Job.objects.get(pk=job.pk)

    return load


@pytest.fixture
def in_topic(project):
    """Each list has two training accounts and a test account, with three posts apiece."""
    posts = []
    for at, group in enumerate(Group.values):
        for number, split in enumerate(["train", "train", "test"], 3 * at):
            account = Account.objects.create(project=project, key=f"U{number}@example.org", group=group, split=split)
            for key in (f"{number}.{each}" for each in range(3)):
                text = f"A *remark* numbered {key} for @someone@example.org"
                posts.append(Post.objects.create(project=project, account=account, key=key, text=text).pk)
    return posts
