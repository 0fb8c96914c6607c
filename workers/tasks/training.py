"""Calling a tagger's module with a job's settings and the project's finals."""

import random
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from django.conf import settings

from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.gazetteer.lookup import harvested_from
from apps.gazetteer.matching import Matcher
from apps.jobs import checkpoints
from apps.jobs.running import Run
from apps.projects.presets import Task
from apps.releases.services import record_earlier
from apps.splits.services import TrainingData, hold_out
from apps.taggers import catalogue, queries
from apps.taggers.lessons import NEGATIVE, lessons_for
from apps.taggers.models import Version
from workers.nlp import contract
from workers.nlp.checkpoint import Checkpoint
from workers.tasks import embedding, predicting
from workers.tasks.modules import module_of

_TEXTS_TO_LEARN_FROM = 4000
# These jobs' taggers are thrown away afterwards, so their trainings bind no split.
_CROSS_VALIDATING_JOBS = ("doubts", "fill")


@contextmanager
def checkpointed(run: Run, inputs: Iterable[Any]) -> Iterator[Checkpoint]:
    """`inputs` is all that shapes the result besides the job's arguments. With others, the training starts afresh."""
    keys = [run.job.question] if run.job.project.has_several_questions else []
    with checkpoints.open_store(run, [run.job.project_id, *keys, run.job.name, run.job.arguments, *inputs]) as store:
        yield Checkpoint.on(store, settings.CHECKPOINT_SECONDS)


def fold_hints(finals: Sequence[Final], types: Collection[str], key: str) -> Matcher:
    """The names in the finals outside a fold, as hints for tagging it.

    The stored gazetteer would leak: it holds the fold's own names, and people's entries that fix errors on them.
    """
    return Matcher({pattern for final in finals for pattern in harvested_from(final, key) if pattern.label in types})


class Trainer:
    """Trains the tagger that a job names: once for a version, or once for each fold of a cross-validation."""

    def __init__(self, run: Run) -> None:
        self._run, project, recipe = run, run.job.project, run.job.arguments["recipe"]
        self.tagger = catalogue.named(recipe["tagger"])
        self._module = module_of(self.tagger.name, project.question)
        self.base, self.settings, self.seed = recipe["base"], recipe["settings"], recipe["settings"]["seed"]
        self._labels = queries.trained_labels(project.question)
        self._most_texts = _TEXTS_TO_LEARN_FROM if self.tagger.reads_texts else 0
        self._held: TrainingData | None = None
        self._texts: list[str] = []
        if run.job.name in _CROSS_VALIDATING_JOBS and self._most_texts:
            self._texts = queries.unlabelled_texts(project, limit=self._most_texts, seed=self.seed)
        self._sources = [] if run.job.name in _CROSS_VALIDATING_JOBS else lessons_for(project, self.tagger.name)
        self._lessons = [example for source in self._sources for example in source.examples]

    def _parts(self, finals: Sequence[Final]) -> TrainingData:
        job = self._run.job
        if job.name in _CROSS_VALIDATING_JOBS:
            return TrainingData(list(finals), set(), [], self._texts, 0)
        if self._held is None:
            record_earlier(job.project)
            group = self.settings.get("group", "")
            self._held = hold_out(job, finals, group=group, most_texts=self._most_texts, seed=self.seed)
        return self._held

    def checkpointed(self, finals: Sequence[Final]) -> AbstractContextManager[Checkpoint]:
        parts = self._parts(finals)
        given = ([each.pk, each.item.text, each.item.mention, each.item.meta, each.answer] for each in parts.finals)
        split = [sorted(parts.dev), len(parts.test)]
        return checkpointed(self._run, [self._labels, parts.texts, *split, *given, *self._lessons])

    def train(
        self,
        finals: Sequence[Final],
        folder: Path,
        checkpoint: Checkpoint,
        progress: contract.Progress,
        record_loss: Callable[[float], None] = lambda loss: None,
    ) -> contract.Trained:
        parts, question = self._parts(finals), self._run.job.project.question
        kind, stored = question.kind, dict[int, Answer]()  # a final's own answer, by the identity of the tagger's copy

        def examples(finals: Sequence[Final]) -> list[contract.Example]:
            return self._embedded(list(map(example, finals)), [final.item for final in finals], progress)

        def example(final: Final) -> contract.Example:
            item, answer = final.item, kind.for_tagger(final.answer)
            stored[id(answer)] = final.answer
            return contract.Example(item.text, item.mention, answer, meta=item.meta, is_dev=item.key in parts.dev)

        progress(0, 0, f"Loading {self.base}, which is downloaded on first use" if self.base else "Training")
        training = contract.Training(
            version=predicting.spec(self.base, self.settings, folder),
            seed=self.seed,
            labels=self._labels,
            finals=examples(parts.finals),
            cache=settings.HOME / "cache",
            progress=progress,
            texts=parts.texts,
            record_loss=record_loss,
            subject="rhetoric" if question.project.task == Task.RHETORIC and question.is_the_tasks_own else "",
            multi_label=not kind.is_single,
            checkpoint=checkpoint,
            test=examples(parts.test),
            lessons=self._lessons,
        )
        trained = self._module.train(training)
        pairs = [
            (stored.get(id(right)) or kind.from_tagger(right), kind.from_tagger(made))
            for right, made in trained.held_out
        ]
        trained = replace(trained, held_out=pairs)
        if self._lessons:
            agreed = counted(len(self._lessons), "post")
            trained = replace(
                trained, method=f"{trained.method} It also learned from {agreed} that moderators agreed on."
            )
        if not (parts.withheld and trained.learned_from):
            return trained
        withheld = counted(parts.withheld, "final was,finals were")
        return replace(
            trained, method=f"{trained.method} {withheld} kept out of training for the project’s test split."
        )

    def flags_for_sources(self, folder: Path) -> list[list[bool]]:
        """For each source of lessons, whether the trained tagger flags each text that it wants tried."""
        if not self._sources:
            return []
        tagger = self.load(folder)
        answers = (tagger.predict([contract.Example(text) for text in source.checks]) for source in self._sources)
        return [[scored.answer["label"] != NEGATIVE for scored in each] for each in answers]

    @contextmanager
    def recording(self, version: Version, flags: Sequence[Sequence[bool]]) -> Iterator[None]:
        with ExitStack() as stack:
            for source, flagged in zip(self._sources, flags, strict=True):
                stack.enter_context(source.recording(version, flagged))
            yield

    def train_fold(self, stage: str, finals: Sequence[Final], folder: Path, checkpoint: Checkpoint) -> contract.Trained:
        """As `train`, with the `stage` named in its progress and its failure."""
        if (most := self.tagger.max_finals) and len(finals) > most:
            finals = random.Random(self.seed).sample(finals, most)

        def progress(done: int, total: int, message: str) -> None:
            self._run.progress(done, total, f"{stage}. {message}")

        try:
            return self.train(finals, folder, checkpoint, progress)
        except contract.ModelError as error:
            raise Refused(f"{stage}, which learns from {counted(len(finals), 'final')}, failed. {error}") from error

    def examples(self, items: Sequence[Item], hints: Matcher | None = None) -> list[contract.Example]:
        """The items as a tagger from `load` takes them."""
        examples = [
            contract.Example(each.text, each.mention, matches=hints.find(each.text) if hints else ()) for each in items
        ]
        return self._embedded(examples, items)

    def _embedded(
        self, examples: list[contract.Example], items: Sequence[Item], progress: contract.Progress | None = None
    ) -> list[contract.Example]:
        if not self.tagger.embeds:
            return examples
        return embedding.with_embeddings(examples, items, self._run.job.project, self.base, progress)

    def load(self, folder: Path) -> contract.Predictor:
        return self._module.load(predicting.spec(self.base, self.settings, folder))
