"""The way to a tagger's `train` and `load`. A plug-in's are checked, so that its faults are told as its own."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from numbers import Real
from typing import Any

from apps.core import plugins
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.formats.predictions import MAX_RATIONALE
from apps.jobs import outages
from apps.questions.label_set import LabelSet
from apps.questions.models import Question
from apps.taggers import catalogue, probabilities
from workers.nlp.contract import Answer, Example, ModelError, ScoredAnswer, Trained, Training, VersionSpec

log = logging.getLogger(__name__)


def module_of(name: str, question: Question) -> Any:
    """Refuses if the tagger came from a plug-in that is gone or broken."""
    tagger = catalogue.named(name)
    if tagger.fault:
        raise Refused(tagger.fault)
    return _Plugin(tagger, question.pk) if tagger.package else import_module(tagger.module)


class _Wrong(Exception):
    """What the plug-in returned. The message follows its name."""


@dataclass(frozen=True)
class _Plugin:
    tagger: catalogue.Tagger
    question_id: int  # a loaded tagger outlives changes to the labels, so they are read for each call
    predictor: Any = None

    @contextmanager
    def _blamed(self) -> Iterator[None]:
        subject = f"The tagger “{self.tagger.name}” of the plug-in {self.tagger.package}"
        try:
            yield
        except _Wrong as error:
            raise ModelError(f"{subject} {error}") from error
        except ModelError as error:
            raise ModelError(f"{subject} says: {error}") from error
        except plugins.FAILURES as error:
            if isinstance(error, Exception) and outages.behind(error):  # met while it reported its progress
                raise
            log.warning("%s failed", subject, exc_info=error)
            raise ModelError(f"{subject} failed with {plugins.cause(error)}.") from error

    def _labels(self) -> LabelSet:
        return LabelSet(Question.objects.get(pk=self.question_id))

    def train(self, training: Training) -> Trained:
        labels, given = self._labels(), len(training.finals)
        texts = {id(each.answer): each.text for each in (*training.finals, *training.test)}
        with self._blamed():
            if given < (fewest := self.tagger.fewest_finals):
                raise _Wrong(f"needs {counted(fewest, 'final')} to learn from, and has {given:,}.")
            trained = import_module(self.tagger.module).train(training)
            if not isinstance(trained, Trained):
                raise _Wrong(f"returned a {type(trained).__name__} from `train`, in place of a `Trained`.")
            if not 0 <= trained.learned_from <= given:
                raise _Wrong(f"claims to have learned from {trained.learned_from} of {counted(given, 'final')}.")
            if any(id(right) not in texts for right, _ in trained.held_out):
                raise _Wrong("must begin each pair of `held_out` with an example’s own `answer`.")
            held_out = [(right, _cleaned(made, texts[id(right)], labels)) for right, made in trained.held_out]
            method = f"{trained.method} Made by the plug-in {self.tagger.package}.".strip()
            return Trained(method, int(trained.learned_from), held_out)

    def load(self, version: VersionSpec) -> "_Plugin":
        with self._blamed():
            return replace(self, predictor=import_module(self.tagger.module).load(version))

    def predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        labels = self._labels()
        with self._blamed():
            made = list(self.predictor.predict(list(examples)))
            if len(made) != len(examples):
                raise _Wrong(f"gave {counted(len(made), 'answer')} for {counted(len(examples), 'text')}.")
            return [_scored(each, example.text, labels) for each, example in zip(made, examples, strict=True)]


def _scored(given: Any, text: str, labels: LabelSet) -> ScoredAnswer:
    if not isinstance(given, ScoredAnswer):
        raise _Wrong(f"answered with a {type(given).__name__}, in place of a `ScoredAnswer`.")
    if len(given.rationale or "") > MAX_RATIONALE:
        raise _Wrong(f"gave a rationale of over {MAX_RATIONALE:,} characters.")
    return ScoredAnswer(
        _cleaned(given.answer, text, labels),
        None if given.score is None else _share(given.score),
        _probabilities(given.probabilities, labels) if given.probabilities else None,
        given.rationale and given.rationale.replace("\0", "").encode(errors="replace").decode(),
    )


def _probabilities(given: dict[str, float], labels: LabelSet) -> dict[str, float]:
    """Checked as an import checks them, so that their export can be imported again."""
    for name in given:
        if labels.find(name) is None:
            raise _Wrong(f"gave a probability for “{name[:80]}”, which is not one of the project’s labels.")
    try:
        return probabilities.clean({name: _share(share) for name, share in given.items()}, labels)
    except Refused as refusal:
        raise _Wrong(f"gave probabilities that cannot be kept. {refusal}") from refusal


def _share(number: Any) -> float:
    if not (isinstance(number, Real) and 0 <= float(number) <= 1):
        raise _Wrong(f"gave {str(number)[:40]} as a score or probability, which must be a number from 0 to 1.")
    return float(number)


def _cleaned(answer: Any, text: str, labels: LabelSet) -> Answer:
    key = labels.question.kind_name
    if not (isinstance(answer, dict) and key in answer):
        raise _Wrong(f"gave an answer that is not a dict with the key “{key}”.")
    try:
        return {key: labels.question.kind.clean(answer[key], text, labels)}
    except Refused as refusal:
        raise _Wrong(f"gave an answer that the question does not take. {refusal}") from refusal
