import json
import zipfile
from functools import partial

import pytest
from django.core.files.storage import default_storage

from apps.core.errors import Refused
from apps.jobs import running
from apps.labels.services import merge_labels
from apps.projects.models import Project
from apps.questions.models import Label
from apps.releases import services
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from workers.tasks import HANDLERS


class Unzipped:
    def __init__(self, release):
        self.release = release
        with default_storage.open(release.file) as file, zipfile.ZipFile(file) as archive:
            self.files = {name: archive.read(name).decode() for name in archive.namelist()}
        self.splits = {
            name.removesuffix(".jsonl"): [json.loads(line) for line in text.split("\n") if line]
            for name, text in self.files.items()
            if name.endswith(".jsonl")
        }
        self.lines = {line["id"]: line for lines in self.splits.values() for line in lines}
        self.split_of = {line["id"]: split for split, lines in self.splits.items() for line in lines}
        self.test = {line["id"] for line in self.splits.get("test", ())}
        self.manifest = json.loads(self.files["manifest.json"])
        self.card, self.methods = self.files["README.md"], self.files["methods.md"]
        self.everything = "\n".join(self.files.values())


def make_release(cast, project, name="v1", **options):
    """Make a release through its job, and read it back. A job that fails raises its message."""
    project = Project.objects.get(pk=project.pk)
    options = ReleaseOptions(name, **options)
    job = services.start_release(actor=cast.manager, project=project, options=options, send=False)
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    if job.state != "done":
        raise Refused(job.message)
    return Unzipped(Release.objects.get(job=job))


@pytest.fixture
def release(cast):
    return partial(make_release, cast)


def merge(cast, project, label, into):
    ids = dict(Label.objects.filter(question=project.question).values_list("name", "pk"))
    project = Project.objects.get(pk=project.pk)
    return merge_labels(actor=cast.manager, project=project, label_id=ids[label], into_id=ids[into])


def settled(count, meta=lambda n: {}):
    return [
        {"id": f"s{n}", "text": f"Settled {n}", "meta": meta(n), "final": {"label": "yes" if n % 3 else "no"}}
        for n in range(count)
    ]
