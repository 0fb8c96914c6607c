"""Dawid-Skene on a project: one model for a single label, and one yes-or-no model per label for several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from apps.agreement.measures import dawid_skene, evidence
from apps.agreement.measures.dawid_skene import DawidSkene
from apps.agreement.units import Units
from apps.core.intervals import wilson
from apps.core.wording import counted
from apps.quality.annotators import queries
from apps.quality.annotators.queries import BlindAnswer
from apps.questions.models import Question

FEWEST_SHARED, FEWEST_TRUSTED = 20, 10
_MOST_LABELS = 100  # each costs a fit, or a row and a column of everyone's matrix
_NO_FIXED_CHOICES = "Dawid-Skene needs the same fixed choices on every item. {}s have none."


@dataclass(frozen=True)
class LabelSkill:
    label: str
    items: int  # about how many of the person's items truly have it
    found: float  # how often they then give it
    instead: str  # for a single label, what they most often give otherwise
    wrong: float  # how often they give that; for several labels, how often they give this one where it does not apply


@dataclass(frozen=True)
class Reliability:
    n: int = 0
    value: float | None = None
    interval: tuple[float, float] | None = None
    reason: str = ""
    trusted: int = 0  # of the n items, those with a gold or adjudicated final
    labels: Sequence[LabelSkill] = ()
    is_rough: bool = False  # only its interval is worth showing


@dataclass(frozen=True)
class TeamReliability:
    reason: str = ""  # why there are no models
    is_multiple: bool = False
    labels: Sequence[str] = ()
    models: Sequence[DawidSkene] = ()
    items: int = 0
    index_of: Mapping[int, int] = field(default_factory=dict)  # each person's index in the models
    shared: Sequence[int] = ()  # by that index: the items that someone else read too, or that have a trusted final
    trusted: Sequence[int] = ()  # those with a trusted final
    cross_checked: Sequence[int] = ()  # see `evidence`
    effective_size: Sequence[float] = ()

    def why_unknown(self, person: int) -> str:
        if self.reason:
            return self.reason
        index = self.index_of.get(person)
        if index is None or self.shared[index] < FEWEST_SHARED:
            has = counted(0 if index is None else self.shared[index], "shared item")
            return f"{has}, and it needs {FEWEST_SHARED}."
        # Two people's answers alone fit "the first errs" as well as "the second errs".
        if max(self.cross_checked[index], self.trusted[index]) < FEWEST_TRUSTED:
            return (
                f"Telling who errs needs a third annotator who shares items with both, or {FEWEST_TRUSTED} answers on "
                f"gold or adjudicated items ({self.trusted[index]} so far)."
            )
        return ""

    def reliability(self, person: int) -> Reliability:
        if reason := self.why_unknown(person):
            return Reliability(reason=reason)
        index = self.index_of[person]
        value = float(_expected_f1(self.models, is_multiple=self.is_multiple, of=slice(index, index + 1))[0])
        size, classes = self.effective_size[index], len(self.models[0].prior)
        # The pseudo-counts pull an estimate towards two in three, so the interval also covers the unsmoothed value.
        ends = [*wilson(value, size), *wilson(dawid_skene.unsmoothed(value, size, classes), size)]
        return Reliability(
            n=self.shared[index],
            value=value,
            interval=(min(ends), max(ends)),
            trusted=self.trusted[index],
            labels=self._skills(index),
            is_rough=size < FEWEST_SHARED,
        )

    def _skills(self, index: int) -> list[LabelSkill]:
        skills = []
        for number, label in enumerate(self.labels):
            model, truth = (self.models[number], 1) if self.is_multiple else (self.models[0], number)
            matrix, items = model.confusion[index], round(model.prior[truth] * self.shared[index])
            other = int(np.where(np.arange(len(matrix)) == truth, -1, matrix[truth]).argmax())
            instead, wrong = ("", matrix[0, 1]) if self.is_multiple else (self.labels[other], matrix[truth, other])
            skills.append(LabelSkill(label, items, float(matrix[truth, truth]), instead, float(wrong)))
        return skills

    def chances(self, answers: Mapping[int, set[str]]) -> dict[str, float]:
        """How likely each label is to be right, given the labels that each person gave on one item."""
        if not self.is_multiple:
            answers = {person: names for person, names in answers.items() if names <= set(self.labels)}
        people = [person for person in answers if person in self.index_of]
        annotators, item = np.array([self.index_of[person] for person in people]), np.zeros(len(people), dtype=int)
        if self.is_multiple:
            ticks = np.array([[label in answers[person] for person in people] for label in self.labels], dtype=int)
            each = zip(self.labels, self.models, ticks, strict=True)
            return {label: float(model.posterior(item, annotators, given)[0, 1]) for label, model, given in each}
        given = np.array([self.labels.index(min(answers[person])) for person in people])
        return dict(zip(self.labels, self.models[0].posterior(item, annotators, given)[0].tolist(), strict=True))


def fit(question: Question, answers: Sequence[BlindAnswer]) -> TeamReliability:
    is_multiple = not question.kind.is_single
    if question.kind.marks_text or not question.kind.has_labels:
        return TeamReliability(_NO_FIXED_CHOICES.format(question.kind.noun.capitalize()))
    trusted = queries.trusted_finals(question.project)
    times_read = Counter(each.item for each in answers)
    # A lone answer that nothing checks says nothing of its annotator.
    answers = [each for each in answers if times_read[each.item] > 1 or each.item in trusted]
    if not answers:
        return TeamReliability("No item has two readings, or a reading and a gold or adjudicated final.")
    item_ids, items = np.unique([each.item for each in answers], return_inverse=True)
    people, annotators = np.unique([each.person for each in answers], return_inverse=True)
    codes: dict[Units, int] = {}
    given = np.array([codes.setdefault(each.units, len(codes)) for each in answers])
    known = np.array([codes.setdefault(trusted[i], len(codes)) if i in trusted else -1 for i in item_ids.tolist()])
    label_sets = [{label for label, _ in units} for units in codes]
    used = set().union(*label_sets)
    labels = [name for name in question.label_names if name in used] + sorted(used - set(question.label_names))
    if len(labels) > _MOST_LABELS:
        reason = f"{len(labels):,} labels are in use, and Dawid-Skene is fitted for up to {_MOST_LABELS}."
        return TeamReliability(reason)
    if len(codes) < 2:
        return TeamReliability("Every answer so far is the same, so there is nothing to tell apart.")

    def model(class_by_code: Sequence[int], classes: int) -> DawidSkene:
        class_of = np.array([*class_by_code, dawid_skene.UNKNOWN])
        return dawid_skene.fit(items, annotators, class_of[given], class_of[known], classes)

    if is_multiple:
        models = [model([int(label in names) for names in label_sets], 2) for label in labels]
    else:
        models = [model([labels.index(min(names)) for names in label_sets], len(labels))]
    is_trusted = known[items] >= 0
    # By chance, a label that is given is right as often as it applies.
    priors = np.array([each.prior[1] for each in models]) if is_multiple else models[0].prior
    chance = np.square(priors).sum() / priors.sum()
    skill = np.clip((_expected_f1(models, is_multiple=is_multiple) - chance) / (1 - chance), 0, 1)
    cross_checked = evidence.cross_checked_items(items, annotators)
    size = evidence.effective_sample_size(items, annotators, is_trusted, skill, cross_checked)
    return TeamReliability(
        is_multiple=is_multiple,
        labels=labels,
        models=models,
        items=len(item_ids),
        index_of={person: index for index, person in enumerate(people.tolist())},
        shared=np.bincount(annotators).tolist(),
        trusted=np.bincount(annotators[is_trusted], minlength=len(people)).tolist(),
        cross_checked=cross_checked.tolist(),
        # F1 learns nothing from an item that has no label.
        effective_size=np.maximum(size * min(1, priors.sum()), 1).tolist(),
    )


def _expected_f1(models: Sequence[DawidSkene], *, is_multiple: bool, of: slice = slice(None)) -> np.ndarray:
    """Of each annotator against the true labels. For a single label it is accuracy."""
    joint = np.sum([model.prior[:, None] * model.confusion[of] for model in models], axis=0)
    if not is_multiple:
        return np.trace(joint, axis1=1, axis2=2)
    return 2 * joint[:, 1, 1] / (2 * joint[:, 1, 1] + joint[:, 0, 1] + joint[:, 1, 0])
