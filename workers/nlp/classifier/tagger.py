"""The `classifier` tagger: section 5 of the TERF paper, for any project with one or several labels a text."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from workers.nlp.bases import Head, load_base
from workers.nlp.classifier import evaluation
from workers.nlp.classifier.baseline import ngram_probabilities
from workers.nlp.classifier.guard import Guard, Plan, Unguarded, hostile_labels
from workers.nlp.classifier.network import Classifier, chosen, fine_tune, multi_hot
from workers.nlp.classifier.splitting import Split, as_given, split
from workers.nlp.contract import Example, ModelError, ScoredAnswer, Trained, Training, VersionSpec
from workers.nlp.fitting import Schedule
from workers.nlp.storing import load_json, save_json

LABELS_FILE = "labels.json"
FEWEST_TEXTS, FEWEST_OF_A_CLASS = 20, 3
# (widest hidden size, learning rate, epochs). The middle row is the paper's, for RoBERTa.
SIZES = [(512, 2e-4, 3), (768, 4e-5, 10), (math.inf, 2e-5, 10)]
# (fewest finals to learn from, batch size). The paper has 464 finals.
BATCH_SIZES = [(400, 32), (160, 16), (0, 8)]
FEWEST_STEPS = 100
_GUARDED = (
    " For English texts it is guarded against flagging counter-speech by a probe on {}, which learned from "
    "model-written pairs of claims and replies, and from {:,} of the training texts."
)
_UNGUARDED = " It has no guard against flagging counter-speech, since {}."


@dataclass(frozen=True)
class ClassifierTagger:
    classifier: Classifier
    labels: Sequence[str]
    guard: Guard | None = None

    def predict(self, examples: Sequence[Example]) -> list[ScoredAnswer]:
        texts = [example.text for example in examples]
        if self.guard:
            return self.answers(self.guard.probabilities(self.classifier, texts))
        return self.answers(self.classifier.probabilities(texts))

    def answers(self, probabilities: np.ndarray) -> list[ScoredAnswer]:
        answers = []
        for row, on in zip(probabilities, chosen(probabilities, self.classifier.multiple), strict=True):
            names = sorted(compress(self.labels, on))
            if self.classifier.multiple:
                # The score of a set of labels is that of its least certain yes or no.
                answers.append(ScoredAnswer({"labels": names}, float(np.maximum(row, 1 - row).min())))
            else:
                answers.append(ScoredAnswer({"label": names[0]}, float(row.max())))
        return answers


def load(version: VersionSpec) -> ClassifierTagger:
    labels = load_json(version.folder / LABELS_FILE)
    guard = Guard.load(version.folder) if Guard.is_in(version.folder) else None
    return ClassifierTagger(Classifier.load(version.base, version.folder, labels), labels, guard)


def train(training: Training) -> Trained:
    version, labels, finals = training.version, list(training.labels), [*training.finals, *training.test]
    multiple, texts = training.multi_label, [final.text for final in finals]
    targets = [_target(final, labels, multiple) for final in finals]
    wanted = multi_hot(targets, len(labels))
    _require_enough(texts, wanted, labels, multiple)
    columns = _score_columns(training, finals, multiple)
    group = version.settings.get("group")
    dev = {place for place, final in enumerate(training.finals) if final.is_dev}
    given = as_given(texts, _groups(finals, group), dev, len(training.finals)) if training.test else None
    parts = given or divide(training.finals, labels, group, multiple)
    if not parts.train:
        raise ModelError(
            "Every final is in the project’s test split, so there is none to learn from. Settle more items."
        )

    def part(places: list[int]) -> tuple[list[str], list[list[int]]]:
        return [texts[n] for n in places], [targets[n] for n in places]

    hostile = hostile_labels(training)
    base = load_base(version.base, Head.NONE)
    taught, wanted_of_taught = part(parts.train)
    for text, is_positive in training.lessons:
        taught.append(text)
        wanted_of_taught.append([place for place, label in enumerate(labels) if (label != "none") == is_positive])
    plan, guard, about_guard = None, None, ""
    try:
        plan = Plan.make(training, hostile, taught, wanted_of_taught) if hostile else None
    except Unguarded as reason:
        if version.settings.get("recipe") == "guarded":
            raise ModelError(f"The guarded recipe cannot be used, since {reason}.") from reason
        about_guard = _UNGUARDED.format(reason)
    schedule = choose_schedule(version.settings, base.width, len(taught))
    classifier = fine_tune(
        base,
        taught,
        wanted_of_taught,
        labels=labels,
        schedule=schedule,
        context=training.context,
        multiple=multiple,
        dev=part(parts.dev) if parts.dev else None,
    )
    classifier.save(version.folder)
    save_json(labels, version.folder / LABELS_FILE)
    if plan:
        try:
            guard = plan.fit(classifier, training.progress)
            guard.save(version.folder)
            about_guard = _GUARDED.format(plan.reader.base.name, len(plan.texts))
        except Unguarded as reason:
            about_guard = _UNGUARDED.format(reason)
    method = _method(parts, group, schedule, classifier.best_epoch) + about_guard
    if training.test and not given:
        method += f" The project’s test split shares values of “{group}” with other finals, so the score is not on it."
    if not parts.test:
        return Trained(method, len(parts.train))

    unseen, _ = part(parts.test)
    probabilities = classifier.probabilities(unseen, lambda done, total: training.progress(done, total, "Scoring"))
    models = {evaluation.NGRAMS: ngram_probabilities(part(parts.train)[0], wanted[parts.train], unseen, multiple)}
    if guard:
        models[evaluation.PLAIN] = probabilities
        probabilities = guard.probabilities(classifier, unseen, training.progress)
    models[evaluation.CLASSIFIER] = probabilities
    cluster_of = {place: number for number, cluster in enumerate(parts.clusters) for place in cluster}
    clusters = np.array([cluster_of[place] for place in parts.test])
    columns = {name: scores[parts.test] for name, scores in columns.items()}
    answers = ClassifierTagger(classifier, labels).answers(probabilities)
    return Trained(
        method,
        len(parts.train),
        [(finals[place].answer or {}, scored.answer) for place, scored in zip(parts.test, answers, strict=True)],
        tables=evaluation.tables(labels, multiple, wanted[parts.test], models, columns, clusters, training.subject),
    )


def _groups(finals: Sequence[Example], group: str | None) -> list[str | None]:
    values = _column(finals, "“Split by column”", group) if group else [None] * len(finals)
    return [None if value is None else str(value) for value in values]


def divide(finals: Sequence[Example], labels: Sequence[str], group: str | None, multiple: bool = False) -> Split:
    targets = [_target(final, labels, multiple) for final in finals]
    parts = split([final.text for final in finals], targets, _groups(finals, group))
    if group and not parts.test:
        raise ModelError(
            f'Splitting by "{group}" leaves nothing to test on. It needs a label that is in at least 5 separate '
            f"groups, and there are {len(parts.clusters)} in all. Choose a column with more values, or none."
        )
    return parts


def choose_schedule(settings: dict[str, Any], width: int, finals: int) -> Schedule:
    rate, epochs = next((rate, epochs) for widest, rate, epochs in SIZES if width <= widest)
    batch_size = next(size for fewest, size in BATCH_SIZES if finals >= fewest)
    return Schedule(epochs, batch_size, rate).adjusted(settings, rows=finals, fewest_steps=FEWEST_STEPS)


def _target(final: Example, labels: Sequence[str], multiple: bool) -> list[int]:
    assert final.answer
    given = final.answer["labels"] if multiple else [final.answer["label"]]
    return [place for place, label in enumerate(labels) if label in given]


def _require_enough(texts: Sequence[str], wanted: np.ndarray, labels: Sequence[str], multiple: bool) -> None:
    if (count := len(set(texts))) < FEWEST_TEXTS:
        raise ModelError(
            f"The classifier needs at least {FEWEST_TEXTS} finals with different texts, and the project has {count}. "
            f"Settle {FEWEST_TEXTS - count} more, or import items with their labels."
        )
    having = wanted.sum(0)
    if multiple and not (np.minimum(having, len(texts) - having) >= FEWEST_OF_A_CLASS).any():
        need = f"a label that at least {FEWEST_OF_A_CLASS} finals have and at least {FEWEST_OF_A_CLASS} lack"
    elif not multiple and (having >= FEWEST_OF_A_CLASS).sum() < 2:
        need = f"two labels with at least {FEWEST_OF_A_CLASS} finals each"
    else:
        return
    counts = ", ".join(f"{label} {count:,}" for label, count in zip(labels, having, strict=True))
    raise ModelError(f"The classifier needs {need}. Of {len(texts):,} finals, the labels have: {counts}.")


def _column(finals: Sequence[Example], setting: str, key: str) -> list[Any]:
    values = [None if final.meta.get(key) == "" else final.meta.get(key) for final in finals]
    if all(value is None for value in values):
        known = ", ".join(sorted({name for final in finals for name in final.meta} - {key})[:20]) or "none"
        raise ModelError(f'{setting} is set to "{key}", but no final has that metadata. Their columns are: {known}.')
    return values


def _score_columns(training: Training, finals: Sequence[Example], multiple: bool) -> dict[str, np.ndarray]:
    if not (key := training.version.settings.get("score_column")):
        return {}
    if evaluation.negative_class(training.labels, multiple) is None:
        raise ModelError(
            'One score a text can be compared only where a text has one label, and there is a label "none" or just '
            "two labels. Leave “Score column” empty."
        )
    scores = np.array([_number(value) for value in _column(finals, "“Score column”", key)])
    if np.isnan(scores).all() or np.nanmin(scores) < 0 or np.nanmax(scores) > 1:
        raise ModelError(f'The column "{key}" is cut at {evaluation.CUT}, so it must hold numbers from 0 to 1.')
    return {f"Column “{key}”": scores}


def _number(value: Any) -> float:
    try:
        return float(value.replace(",", ".") if isinstance(value, str) else value)  # a score has no thousands
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _method(parts: Split, group: str | None, schedule: Schedule, best_epoch: int | None) -> str:
    together = f"the same text or the same “{group}”" if group else "the same text"
    kept = f"Epoch {best_epoch} of {schedule.epochs} did best on the development finals and was kept"
    if not best_epoch:
        kept = f"With too few finals to choose an epoch on, the last of {schedule.epochs} was kept"
    return (
        f"The finals were split into {len(parts.train):,} for training, {len(parts.dev):,} for development and "
        f"{len(parts.test):,} for the test; those with {together} stayed together. {kept} "
        f"(batch size {schedule.batch_size}, learning rate {schedule.learning_rate:g})."
    )
