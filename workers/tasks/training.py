"""Handing a job's recipe and the project's finals to a tagger's module."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from importlib import import_module
from pathlib import Path

from django.conf import settings

from apps.corpus.models import Final
from apps.jobs.running import Run
from apps.projects.models import Task
from apps.taggers import catalogue, queries
from workers.nlp import contract
from workers.nlp.checkpoint import Checkpoint
from workers.tasks import predicting, resuming

_TEXTS_TO_LEARN_FROM = 4000


class Trainer:
    """What stays the same however many times, and on whichever finals, a job trains."""

    def __init__(self, run: Run) -> None:
        self._run, project, recipe = run, run.job.project, run.job.arguments["recipe"]
        self.tagger = catalogue.find(project.task, recipe["tagger"])
        self.base, self.settings, self.seed = recipe["base"], recipe["settings"], recipe["settings"]["seed"]
        self._labels = queries.trained_labels(project)
        self._texts: list[str] = []
        if self.tagger.reads_texts:
            self._texts = queries.unlabelled_texts(project, limit=_TEXTS_TO_LEARN_FROM, seed=self.seed)

    def checkpointed(self, finals: Sequence[Final]) -> AbstractContextManager[Checkpoint]:
        given = ([final.pk, final.item.text, final.item.mention, final.item.meta, final.answer] for final in finals)
        return resuming.checkpointed(self._run, [self._labels, self._texts, *given])

    def train(
        self,
        finals: Sequence[Final],
        folder: Path,
        checkpoint: Checkpoint,
        progress: contract.Progress,
        record_loss: Callable[[float], None] = lambda loss: None,
    ) -> contract.Trained:
        cache = settings.HOME / "cache"
        cache.mkdir(exist_ok=True)
        progress(0, 0, f"Loading {self.base}, which is downloaded on first use")
        training = contract.Training(
            version=predicting.spec(self.base, self.settings, folder),
            seed=self.seed,
            labels=self._labels,
            finals=[contract.Example(f.item.text, f.item.mention, f.answer, meta=f.item.meta) for f in finals],
            cache=cache,
            progress=progress,
            texts=self._texts,
            record_loss=record_loss,
            subject="rhetoric" if self._run.job.project.task == Task.RHETORIC else "",
            checkpoint=checkpoint,
        )
        return import_module(self.tagger.module).train(training)

    def load(self, folder: Path) -> contract.Tagger:
        return import_module(self.tagger.module).load(predicting.spec(self.base, self.settings, folder))
