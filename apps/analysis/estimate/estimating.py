from dataclasses import dataclass, field

import numpy as np

from apps.analysis import corrected
from apps.analysis.columns import MISSING, MOST_GROUPS, Column
from apps.analysis.statistics import powered
from apps.analysis.statistics.powered import Estimate, Needed, Paired
from apps.analysis.statistics.powered_differences import difference
from apps.analysis.statistics.results import SignificanceTest, with_holm
from apps.annotation.sampling.order import random_order
from apps.annotation.sampling.services import FEWEST
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.projects.models import Project
from apps.taggers.sources import Source


@dataclass(frozen=True)
class EstimateSpec:
    label: str  # empty: the mean of a numeric scale
    tagger: Source | None
    by: str
    cluster: str
    assume_random: bool
    width: float | None  # of the interval that is wanted, from end to end
    epsilon: float  # of the alt-test that the methods cite


@dataclass(frozen=True)
class Group:
    name: str
    items: int
    estimate: Estimate


@dataclass(frozen=True)
class Difference:
    """`group` minus `reference`."""

    group: str
    reference: str
    test: SignificanceTest


@dataclass(frozen=True)
class Wanted:
    width: float
    needed: Needed
    sample_size: int | None  # to ask for, so as to have that many more


@dataclass(frozen=True)
class Result:
    project: Project
    spec: EstimateSpec
    evidence: corrected.Evidence
    data: Paired
    overall: Estimate
    groups: list[Group] = field(default_factory=list)
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # on the groups

    @property
    def corrected_tagger(self) -> Source | None:
        """None where the figures are the people's alone."""
        return None if self.evidence.why_people_only else self.spec.tagger

    @property
    def people_only(self) -> Estimate:
        return self.overall.people_only or self.overall

    def wanted(self, width: float) -> Wanted:
        needed = powered.labels_needed(self.data, width)
        if not needed.with_model:
            return Wanted(width, needed, None)
        sample = self.evidence.sample
        order = [pk for _, pk in random_order(self.project)]
        unread = [size for size, pk in enumerate(order, 1) if pk not in sample.answers and pk not in sample.unusable]
        size = unread[min(needed.with_model, len(unread)) - 1]
        return Wanted(width, needed, min(len(order), max(FEWEST, size)))


class NoEstimate(Refused):
    def __init__(self, cause: str, advice: str = "", *, may_assume: bool = False) -> None:
        super().__init__(f"{cause} {advice}".strip())
        self.cause, self.may_assume = cause, may_assume


def estimate(project: Project, spec: EstimateSpec) -> Result:
    """For the question in focus. Raises `NoEstimate` where there is no sample that is known to be random."""
    columns = [name for name in (spec.by, spec.cluster) if name]
    evidence = corrected.gather(project, spec.tagger, columns=columns, assume_random=spec.assume_random)
    if evidence.obstacle:
        sample = evidence.sample
        raise NoEstimate(sample.cause or evidence.obstacle, sample.advice, may_assume=sample.may_assume)
    data = evidence.rate(spec.label) if spec.label else evidence.rating()
    if spec.cluster:
        data = data.within(_clusters(Column(spec.cluster, evidence.cells[spec.cluster])))
    overall = powered.mean(data)
    if overall.value is None:
        raise NoEstimate(f"{overall.reason}, so there is no estimate. It takes a larger sample.")
    if not spec.by:
        return Result(project, spec, evidence, data, overall)
    groups, notes = _groups(data, Column(spec.by, evidence.cells[spec.by]))
    return Result(project, spec, evidence, data, overall, groups, _differences(groups, data.is_rate), notes)


def _clusters(column: Column) -> np.ndarray:
    """An item with no value is a cluster of its own, since leaving it out would change what is estimated."""
    return np.where(column.is_filled, column.codes, len(column.values) + np.arange(len(column.codes)))


def _groups(data: Paired, column: Column) -> tuple[list[Group], list[str]]:
    grouping = column.grouping()
    sizes = np.bincount(grouping.codes[grouping.codes != MISSING], minlength=len(grouping.names))
    if len(sizes) > MOST_GROUPS and sizes.max() == 1:
        return [], [f"Every item has a value of its own in “{column.name}”, so it makes no groups. Choose another."]
    shown = np.sort(np.argsort(-sizes, kind="stable")[:MOST_GROUPS])
    groups = [
        Group(grouping.names[code], int(sizes[code]), powered.mean(data.where(grouping.codes == code)))
        for code in shown
    ]
    notes = [f"“{column.name}” holds many numbers, so its groups are cut at its quartiles."] * column.is_continuous
    if len(sizes) > MOST_GROUPS:
        notes.append(f"These are the {MOST_GROUPS} largest of {len(sizes):,} groups.")
    if missing := len(data) - int(sizes.sum()):
        notes.append(f"{counted(missing, 'item has,items have')} no group in “{column.name}”.")
    return groups, notes


def _differences(groups: list[Group], is_rate: bool) -> list[Difference]:
    """From the largest of three or more groups, and from the first of two, as in the other analyses."""
    known = [each for each in groups if each.estimate.value is not None]
    if len(known) < 2:
        return []
    reference = known[0] if len(known) == 2 else max(known, key=lambda each: each.items)
    others = [each for each in known if each is not reference]
    tests = with_holm([difference(each.estimate, reference.estimate, is_rate=is_rate) for each in others])
    return [Difference(each.name, reference.name, test) for each, test in zip(others, tests, strict=True)]
