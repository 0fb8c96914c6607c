"""Importing a file's bytes for real, and what the project then holds."""

from pathlib import Path

import pytest

from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.formats.doubts import Doubt
from tests.apps.formats.samples import marked

FILES = Path(__file__).parent / "files"


class Importer:
    def __init__(self, cast, folder, task="spans"):
        self.cast, self.path = cast, folder / "upload"
        self.project = cast.project(task, labels=())

    def load(self, content, **options):
        """`content` is a path, bytes or a string. Returns the lines of the report."""
        content = content.read_bytes() if isinstance(content, Path) else content
        self.path.write_bytes(content.encode() if isinstance(content, str) else content)
        outcome = import_file(
            actor=self.cast.manager,
            project=self.project,
            path=self.path,
            options=ImportOptions(**options),
            find_names=None,
            progress=lambda *step: None,
        )
        return [outcome.message, *outcome.details]

    def doubt(self, content, **options):
        with pytest.raises(Refused) as caught:
            self.load(content, **options)
        assert isinstance(caught.value.__cause__, Doubt), caught.value
        assert not self.items
        return caught.value.__cause__

    @property
    def items(self):
        return list(Item.objects.filter(project=self.project).order_by("pk"))

    @property
    def texts(self):
        return [item.text for item in self.items]

    @property
    def finals(self):
        """Each text with the words and labels of its final's spans, or with None."""
        answers = dict(Final.objects.filter(project=self.project).values_list("item", "answer"))
        return [(item.text, marked(item, answers[item.pk]) if item.pk in answers else None) for item in self.items]

    @property
    def annotations(self):
        """The extent and label of each span, for each annotation."""
        stored = Annotation.objects.filter(item__project=self.project).order_by("pk").values_list("answer", flat=True)
        return [[(span["start"], span["end"], span["label"]) for span in answer["spans"]] for answer in stored]
