"""Dawid-Skene on a project: one model for a single label, and one yes-or-no model per label for several."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from apps.core.intervals import wilson
from apps.core.wording import counted
from apps.projects.models import Project
from apps.quality.annotators import dawid_skene, evidence
from apps.quality.annotators import readings as rows
from apps.quality.annotators.readings import Reading, Units

FEWEST_SHARED, FEWEST_ANCHORS = 20, 10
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
    anchors: int = 0
    labels: Sequence[LabelSkill] = ()
    is_rough: bool = False  # only its interval is worth showing


@dataclass(frozen=True)
class Fit:
    reason: str = ""  # why there are no models
    is_multiple: bool = False
    labels: Sequence[str] = ()
    models: Sequence[dawid_skene.Model] = ()
    items: int = 0
    places: Mapping[int, int] = field(default_factory=dict)  # of each person among the models' readers
    shared: Sequence[int] = ()  # this and the next three by place
    anchors: Sequence[int] = ()
    cross_checked: Sequence[int] = ()
    worth: Sequence[float] = ()  # the person's items, as so many with a known label

    def why_unknown(self, person: int) -> str:
        if self.reason:
            return self.reason
        place = self.places.get(person)
        if place is None or self.shared[place] < FEWEST_SHARED:
            has = counted(0 if place is None else self.shared[place], "shared item")
            return f"{has}, and it needs {FEWEST_SHARED}."
        # Two people's answers alone fit "the first errs" as well as "the second errs".
        if max(self.cross_checked[place], self.anchors[place]) < FEWEST_ANCHORS:
            return (
                f"Telling who errs needs a third annotator who shares items with both, or {FEWEST_ANCHORS} answers on "
                f"gold or adjudicated items ({self.anchors[place]} so far)."
            )
        return ""

    def reliability(self, person: int) -> Reliability:
        """The expected F1 against the true labels, which for a single label is accuracy."""
        if reason := self.why_unknown(person):
            return Reliability(reason=reason)
        place = self.places[person]
        value = float(_values(self.models, is_multiple=self.is_multiple, readers=slice(place, place + 1))[0])
        worth, classes = self.worth[place], len(self.models[0].prior)
        # The imagined answers pull a short record towards two in three, so the interval also covers where it came from.
        ends = [*wilson(value, worth), *wilson(dawid_skene.unsmoothed(value, worth, classes), worth)]
        return Reliability(
            n=self.shared[place],
            value=value,
            interval=(min(ends), max(ends)),
            anchors=self.anchors[place],
            labels=self._skills(place),
            is_rough=worth < FEWEST_SHARED,
        )

    def _skills(self, place: int) -> list[LabelSkill]:
        skills = []
        for number, label in enumerate(self.labels):
            model, truth = (self.models[number], 1) if self.is_multiple else (self.models[0], number)
            matrix, items = model.confusion[place], round(model.prior[truth] * self.shared[place])
            other = int(np.where(np.arange(len(matrix)) == truth, -1, matrix[truth]).argmax())
            instead, wrong = ("", matrix[0, 1]) if self.is_multiple else (self.labels[other], matrix[truth, other])
            skills.append(LabelSkill(label, items, float(matrix[truth, truth]), instead, float(wrong)))
        return skills

    def chances(self, answers: Mapping[int, set[str]]) -> dict[str, float]:
        """How likely each label is to be right, given the labels that each person gave on one item."""
        if not self.is_multiple:
            answers = {person: names for person, names in answers.items() if names <= set(self.labels)}
        people = [person for person in answers if person in self.places]
        readers, item = np.array([self.places[person] for person in people]), np.zeros(len(people), dtype=int)
        if self.is_multiple:
            return {
                label: float(model.posterior(item, readers, np.array([int(label in answers[p]) for p in people]))[0, 1])
                for label, model in zip(self.labels, self.models, strict=True)
            }
        given = np.array([self.labels.index(min(answers[person])) for person in people])
        return dict(zip(self.labels, self.models[0].posterior(item, readers, given)[0].tolist(), strict=True))


def fit(project: Project, readings: Sequence[Reading] | None = None) -> Fit:
    question, is_multiple = project.question, not project.question.kind.is_single
    if question.kind.marks_text or not question.kind.has_labels:
        return Fit(_NO_FIXED_CHOICES.format(question.kind.noun.capitalize()))
    readings = rows.readings(project) if readings is None else readings
    trusted = {item: units for item, (units, _) in rows.finals(project, rows.TRUSTED).items()}
    times_read = Counter(reading.item for reading in readings)
    # A lone answer that nothing checks says nothing of its reader.
    readings = [reading for reading in readings if times_read[reading.item] > 1 or reading.item in trusted]
    if not readings:
        return Fit("No item has two readings, or a reading and a gold or adjudicated final.")
    item_ids, items = np.unique([reading.item for reading in readings], return_inverse=True)
    people, readers = np.unique([reading.person for reading in readings], return_inverse=True)
    codes: dict[Units, int] = {}
    given = np.array([codes.setdefault(reading.units, len(codes)) for reading in readings])
    known = np.array([codes.setdefault(trusted[i], len(codes)) if i in trusted else -1 for i in item_ids.tolist()])
    answers = [{label for label, _ in units} for units in codes]
    used = set().union(*answers)
    labels = [name for name in question.label_names if name in used] + sorted(used - set(question.label_names))
    if len(labels) > _MOST_LABELS:
        return Fit(f"{len(labels):,} labels are in use, and Dawid-Skene is fitted for up to {_MOST_LABELS}.")
    if len(codes) < 2:
        return Fit("Every answer so far is the same, so there is nothing to tell apart.")

    def model(class_by_code: Sequence[int], classes: int) -> dawid_skene.Model:
        class_of = np.array([*class_by_code, dawid_skene.UNKNOWN])
        return dawid_skene.fit(items, readers, class_of[given], class_of[known], classes)

    if is_multiple:
        models = [model([int(label in names) for names in answers], 2) for label in labels]
    else:
        models = [model([labels.index(min(names)) for names in answers], len(labels))]
    is_anchored = known[items] >= 0
    # By chance, a label that is given is right as often as it applies.
    priors = np.array([each.prior[1] for each in models]) if is_multiple else models[0].prior
    chance = np.square(priors).sum() / priors.sum()
    skill = np.clip((_values(models, is_multiple=is_multiple) - chance) / (1 - chance), 0, 1)
    cross_checked = evidence.cross_checked(items, readers)
    worth = evidence.worth(items, readers, is_anchored, skill, cross_checked)
    return Fit(
        is_multiple=is_multiple,
        labels=labels,
        models=models,
        items=len(item_ids),
        places={person: place for place, person in enumerate(people.tolist())},
        shared=np.bincount(readers).tolist(),
        anchors=np.bincount(readers[is_anchored], minlength=len(people)).tolist(),
        cross_checked=cross_checked.tolist(),
        # F1 learns nothing from an item that has no label.
        worth=np.maximum(worth * min(1, priors.sum()), 1).tolist(),
    )


def _values(models: Sequence[dawid_skene.Model], *, is_multiple: bool, readers: slice = slice(None)) -> np.ndarray:
    joint = np.sum([model.prior[:, None] * model.confusion[readers] for model in models], axis=0)
    if not is_multiple:
        return np.trace(joint, axis1=1, axis2=2)
    return 2 * joint[:, 1, 1] / (2 * joint[:, 1, 1] + joint[:, 0, 1] + joint[:, 1, 0])
