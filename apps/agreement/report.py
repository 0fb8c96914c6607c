"""A project's agreement, from the answers given blind and before adjudication."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from django.db.models import Count, Q

from apps.agreement import position, questions, retests
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.planning import FEWEST_ITEMS
from apps.agreement.measures.summary import Summary
from apps.agreement.snapshot import Snapshot, cached
from apps.annotation.models import Annotation, Purpose
from apps.core.wording import counted
from apps.projects.models import Project

# Krippendorff's customary thresholds.
_RELIABLE, _TENTATIVE = 0.8, 0.667
_LEFT_OUT = {
    "calibration": "answer in a calibration round,answers in calibration rounds",
    "gold": "gold check",
    "third": "third reading",
    "reworked": "reworked answer",
}


def overall(project: Project) -> Summary:
    return Snapshot(project).summary


@cached()
def left_out(snapshot: Snapshot) -> dict[str, int]:
    """How many answers of each sort stay out of every figure."""
    rows = Annotation.objects.filter(project=snapshot.project, is_current=True, is_late=False)
    rows = rows.filter(~Q(purpose=Purpose.READING) | Q(is_blind=False))
    found = dict(rows.values_list("purpose").annotate(Count("pk")))
    found["reworked"] = found.pop(Purpose.READING, 0)
    return {sort: found[sort] for sort in _LEFT_OUT if found.get(sort)}


def left_out_note(counts: dict[str, int]) -> str:
    if not counts:
        return ""
    listed = ", ".join(counted(count, _LEFT_OUT[sort]) for sort, count in counts.items())
    return f"Left out: {listed}." + (" Where work was redone, the first answer counts." if "reworked" in counts else "")


def verdict(summary: Summary) -> str:
    """Where alpha's interval lies among the customary thresholds. Spans have none."""
    if 0 < summary.items < FEWEST_ITEMS:
        return f"Too early to judge: that takes {FEWEST_ITEMS} items read twice."
    alpha = summary.measures.get("alpha")
    if not alpha or not alpha.ci:
        return ""
    low, high = alpha.ci
    if low == high:
        return "Not clear yet: alpha is the same in every resample of these items, so its interval says nothing."
    if low >= _RELIABLE:
        return f"Reliable, by custom: alpha’s whole interval is at {_RELIABLE:.3f} or above."
    if low >= _TENTATIVE:
        return f"Enough for tentative conclusions, by custom: alpha’s whole interval is at {_TENTATIVE} or above."
    if high < _TENTATIVE:
        return f"Too low to rely on, by custom: alpha’s whole interval is below {_TENTATIVE}."
    return f"Not clear yet: alpha’s interval includes {_TENTATIVE}, the customary minimum for drawing conclusions."


def figures_as_json(measures: dict[str, Estimate]) -> dict[str, Any]:
    return {name: estimate.as_json() for name, estimate in measures.items()}


def as_json(summary: Summary) -> dict[str, Any]:
    labels = [{"label": each.label, "uses": each.uses, **figures_as_json(each.measures)} for each in summary.labels]
    return {
        "items": summary.items,
        "annotators": summary.annotators,
        **figures_as_json(summary.measures | summary.further),
        **({"labels": labels} if labels else {}),
        "pairs": [
            {"annotators": [pair.first, pair.second], "items": pair.shared, **figures_as_json(pair.measures)}
            for pair in summary.pairs
        ],
    }


def of_question(snapshot: Snapshot) -> dict[str, Any]:
    """As JSON. Among several questions, it also says which this is, and which readings do not answer it."""
    found = as_json(snapshot.summary)
    if snapshot.project.has_several_questions:
        found |= {"question": snapshot.question.key, "coverage": asdict(snapshot.coverage)}
    if bias := position.measure(snapshot):
        found["position_bias"] = bias.as_json()
    if own := retests.with_oneself(snapshot.project, snapshot):
        found["with_oneself"] = own.as_json()
    return found


def of_project(project: Project, of_one: Callable[[Snapshot], dict[str, Any]] = of_question) -> dict[str, Any]:
    """As JSON: of the question in focus or the only one, or else of each, under "questions"."""
    if project.focus or not project.has_several_questions:
        return of_one(Snapshot(project))
    by_key = {each.question.key: of_one(Snapshot(each)) for each in project.about_each()}
    return {**questions.totals(project), "questions": by_key}
