"""A project that files are imported into, one after another, through real jobs."""

import io
from collections import Counter

from apps.corpus.models import Final, Item
from apps.exchange import exporting, services
from apps.exchange.importing.options import ImportOptions
from apps.jobs.models import Job
from apps.projects.models import Project
from tests.apps.exchange.test_undoing import everything, finished, undone

LONG = "The train to the coast was late again, by {} minutes."
FIRST = "text,site,year\nThe train was late.,forum,2020\nThanks!,forum,2021\nThanks!,blog,2022\nGood food.,blog,2023\n"
ANA, BO = "id,text,label\n1,One,yes\n2,Two,no\n", "id,text,label\n1,One,yes\n2,Two,yes\n"


class Study:
    def __init__(self, cast, **settings):
        self.cast, self.project = cast, cast.project(**settings)

    def start(self, content, **options):
        self.project = Project.objects.get(pk=self.project.pk)
        file, given = io.BytesIO(content.encode()), ImportOptions(**options)
        return services.start_import(
            actor=self.cast.manager, project=self.project, content=file, name="a", options=given, send=False
        )

    def add(self, content, **options):
        job = finished(self.start(content, **options))
        assert job.state == Job.State.DONE, (job.message, job.details)
        return job

    def ask(self, content, **options):
        """The question, and the options of each choice. Nothing may have been written."""
        before, job = everything(), finished(self.start(content, **options))
        assert job.state == Job.State.FAILED and everything() == before
        return job.message, [each["arguments"] for each in job.remedy["choices"]]

    def undo(self, job):
        return undone(self.cast, job).message

    def export(self, format):
        project = Project.objects.get(pk=self.project.pk)
        parts = exporting.export(
            actor=self.cast.manager, project=project, format=format, finals_only=False, notes=Counter()
        )
        return b"".join(parts).decode()


def values(key):
    return [meta.get(key) for meta in Item.objects.order_by("pk").values_list("meta", flat=True)]


def finals():
    return [answer["label"] for answer in Final.objects.order_by("pk").values_list("answer", flat=True)]


def table(header, rows):
    return "".join(f"{line}\n" for line in (header, *(",".join(f'"{cell}"' for cell in row) for row in rows)))
