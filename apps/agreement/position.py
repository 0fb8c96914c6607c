"""Position bias: how often the candidate that was shown first is chosen, or ranked first, against chance."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from apps.agreement.coverage import own_answer
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.rates import clustered_rate
from apps.agreement.snapshot import Snapshot, cached
from apps.annotation.models import Annotation
from apps.core import candidates
from apps.core.candidates import Part
from apps.core.intervals import wilson
from apps.core.wording import counted, percent
from apps.corpus.arrangement import naming_labels
from apps.projects.models import Project
from apps.questions import answers
from apps.questions.models import Question

_ONE_IN_A_THOUSAND = 3.29  # z; orders that were drawn at random should hardly ever be called into doubt


class Case(NamedTuple):
    """A reading with a recorded order, on an item whose candidates the question names."""

    item: int
    annotator: str
    candidates: int
    chosen: int | None  # its place on screen, from 0; None for a tie
    is_as_in_item: bool  # the candidate shown first is the item's first


@dataclass(frozen=True)
class FirstShare:
    first: Estimate  # its `n` counts items
    chance: float | None
    readings: int  # that chose one candidate
    undecided: int  # that chose none, or several

    @classmethod
    def of(cls, cases: Sequence[Case]) -> "FirstShare":
        decided = [case for case in cases if case.chosen is not None]
        _, item = np.unique(np.array([case.item for case in decided], dtype=np.int64), return_inverse=True)
        hits = np.bincount(item, [case.chosen == 0 for case in decided])
        first = clustered_rate(hits, np.bincount(item), reason="No reading with a recorded order chose one candidate.")
        chance = sum(1 / case.candidates for case in decided) / len(decided) if decided else None
        return cls(first, chance, len(decided), len(cases) - len(decided))

    def as_json(self) -> dict[str, Any]:
        counts = {"readings": self.readings, "items": self.first.n, "undecided": self.undecided}
        return {**self.first.as_json(), "chance": self.chance, **counts}


@dataclass(frozen=True)
class PositionBias:
    overall: FirstShare
    by_annotator: dict[str, FirstShare]
    verb: str
    is_balanced: bool  # the orders look random

    @property
    def verdict(self) -> str:
        interval, chance = self.overall.first.ci, self.overall.chance
        if interval is None or chance is None:
            return ""
        if not self.is_balanced:
            return (
                "The recorded orders do not look random, so this cannot tell a place from the candidate that held it."
            )
        if interval[0] > chance:
            return "The first place is favoured: the whole interval is above chance."
        if interval[1] < chance:
            return "The first place is at a disadvantage: the whole interval is below chance."
        return "The interval includes chance, so no bias is shown."

    @property
    def basis(self) -> str:
        share = self.overall
        basis = f"From {counted(share.readings, 'reading')} with a recorded order, on {counted(share.first.n, 'item')}."
        return basis + (f" Left out: {share.undecided:,} that chose no single candidate." if share.undecided else "")

    @property
    def sentence(self) -> str:
        first = self.overall.first
        if first.ci is None:
            return first.reason or ""
        return (
            f"The candidate shown first was {self.verb} in {percent(first.value)} of readings (95% interval "
            f"{percent(first.ci[0])} to {percent(first.ci[1])}), against {percent(self.overall.chance)} by chance. "
            f"{self.verdict} {self.basis}"
        )

    def as_json(self) -> dict[str, Any]:
        people = [{"annotator": name, **share.as_json()} for name, share in self.by_annotator.items()]
        return {**self.overall.as_json(), "orders_look_random": self.is_balanced, "annotators": people}


def position_bias(project: Project) -> PositionBias | None:
    """For the question in focus. None if it names no candidates, or no reading has a recorded order."""
    return measure(Snapshot(project))


@cached()
def measure(snapshot: Snapshot) -> PositionBias | None:
    question = snapshot.question
    is_choice = question.kind.ranks_parts or naming_labels(question)
    if not is_choice or not (cases := list(_cases(question))):
        return None
    by_annotator = defaultdict(list)
    for case in cases:
        by_annotator[case.annotator].append(case)
    low, high = wilson(sum(case.is_as_in_item for case in cases) / len(cases), len(cases), _ONE_IN_A_THOUSAND)
    return PositionBias(
        FirstShare.of(cases),
        {name: FirstShare.of(own) for name, own in sorted(by_annotator.items())},
        "ranked first" if question.kind.ranks_parts else "chosen",
        low <= sum(1 / case.candidates for case in cases) / len(cases) <= high,
    )


class _Screen(NamedTuple):
    places: dict[str, int]  # by each label or part id that names a candidate
    candidates: int
    is_as_in_item: bool


def _screen(question: Question, parts: list[Part], order: list[str]) -> _Screen:
    shown = candidates.named(parts, order)
    in_item = sorted(shown, key=lambda each: each.parts[-1]["start"])
    if question.kind.ranks_parts:
        places = {part["id"]: place for place, each in enumerate(shown) for part in each.parts}
    else:
        families = candidates.families(in_item, naming_labels(question))
        places = {name: shown.index(each) for one in families for name, each in zip(one.labels, in_item, strict=True)}
    return _Screen(places, len(shown), shown[:1] == in_item[:1])


def _cases(question: Question) -> Iterator[Case]:
    readings = Annotation.objects.measured().filter(project=question.project, shown_order__isnull=False)
    rows = readings.values_list("item", "annotator__username", "answer", "shown_order", "item__parts")
    screens: dict[str, _Screen] = {}  # most items have the same ids and speakers
    for item, annotator, answer, order, parts in rows.iterator():
        if not order or not parts or not (own := own_answer(answer, question)):
            continue
        key = json.dumps([order, [(part["id"], part["speaker"]) for part in parts]])
        screen = screens[key] = screens.get(key) or _screen(question, parts, order)
        if screen.places:
            best = own[question.key][:1] if question.kind.ranks_parts else answers.labels_in(own, question)
            chosen = {screen.places[name] for name in best if name in screen.places}
            place = chosen.pop() if len(chosen) == 1 else None
            yield Case(item, annotator, screen.candidates, place, screen.is_as_in_item)
