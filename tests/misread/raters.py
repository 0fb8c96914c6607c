"""Imports as jobs, so that they can be undone, and the questions that they ask."""

import io
import zipfile

from apps.annotation import traits
from apps.annotation.models import Annotation
from apps.corpus.models import Item
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import start_import
from apps.exchange.undoing.services import start_undo
from apps.formats.doubts import Choice
from apps.jobs import running
from apps.people.models import User
from apps.projects.models import Project
from workers.tasks import HANDLERS


def zipped(**files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.csv", text)
    return content.getvalue()


class Study:
    def __init__(self, cast, task="classify", labels=(), **settings):
        self.cast, self.pk = cast, cast.project(task, labels, **settings).pk

    @property
    def project(self):
        return Project.objects.get(pk=self.pk)

    def _run(self, job):
        running.run(job.pk, HANDLERS)
        job.refresh_from_db()
        self.said = "\n".join([job.message, *job.details])
        return job

    def attempt(self, content, **options):
        self._last = content, options
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        given = ImportOptions(**options)
        self.job = self._run(
            start_import(
                actor=self.cast.manager, project=self.project, content=file, name="a", options=given, send=False
            )
        )
        return self.job

    def load(self, content, **options):
        assert self.attempt(content, **options).state == "done", self.said
        return self.job

    def asks(self, content, **options):
        """The options of each choice. Nothing may have been written."""
        before = self.labels, self.answers
        assert "choices" in (self.attempt(content, **options).remedy or {}), self.said
        assert (self.labels, self.answers) == before and "--skip-bad" not in self.said
        return [choice["arguments"] for choice in self.job.remedy["choices"]]

    def choose(self, arguments):
        content, options = self._last
        return self.load(content, **Choice("", arguments).added_to(options))

    def undo(self, job):
        assert self._run(start_undo(actor=self.cast.manager, project=self.project, job=job)).state == "done"

    @property
    def labels(self):
        return self.project.question.label_names

    @property
    def meta(self):
        return list(Item.objects.filter(project=self.pk).order_by("pk").values_list("meta", flat=True))

    @property
    def answers(self):
        """By the item's text and the annotator."""
        rows = Annotation.objects.filter(project=self.pk).values_list("item__text", "annotator__username", "answer")
        return {(text, name): next(iter(answer.values())) for text, name, answer in rows}

    @property
    def traits(self):
        names = dict(User.objects.values_list("pk", "username"))
        return {names[pk]: own for pk, own in traits.of_people(self.project, names).items()}
