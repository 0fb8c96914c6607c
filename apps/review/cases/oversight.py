"""How the model and the moderators are doing, in totals that name no account."""

from collections import Counter
from itertools import pairwise
from typing import Any

from django.db.models import Count, Q

from apps.core.intervals import wilson
from apps.projects.models import Project
from apps.review.cases import queries
from apps.review.engaging.queries import outcome_counts
from apps.review.measures.choices import substance
from apps.review.models import Appeal, Case, Decision, Discussion, Engagement, Group, Interim, Proposal, Report, Setup
from apps.review.models.cases import BREACHES, MEASURES
from apps.review.models.pipeline import measured_point
from apps.review.pipeline.queries import account_model

_BAND_EDGES = (0.0, 0.5, 0.8, 0.9, 0.95, 0.99, 1.0)


def summary(project: Project) -> dict[str, Any]:
    """A share is {"count", "n", "value", "ci"}, or has a null value and a "reason"."""
    # What an appeal stores in place of a decision is no review, and is not counted.
    decisions = Decision.objects.filter(case__project=project).exclude(stage=Case.Stage.APPEAL)
    stages = queries.stage_sizes(project)
    measures = dict(queries.in_force(project).values_list("outcome").annotate(Count("pk")))
    named = queries.in_force(project).exclude(measure=None).values_list("measure__name").annotate(Count("pk"))
    return {
        "reports": Report.objects.filter(project=project).count(),
        "proposals": Proposal.objects.filter(project=project).count(),
        "decisions": decisions.count(),
        "opened_by_hand": Case.objects.filter(project=project, opened_by__isnull=False).count(),
        "open": {stage: stages.get(stage, 0) for stage in Case.Stage.values if stage != Case.Stage.CLOSED},
        "in_force": {outcome.value: measures.get(outcome, 0) for outcome in MEASURES},
        "in_force_by_measure": dict(named.order_by("measure__name")),
        **_upheld(project),
        **_agreement(project),
        **_splits(project),
        **_appeals(project),
        "engagements": _engagements(project),
        "false_positives": _false_positives(project),
    }


def _share(count: int, n: int, if_none: str) -> dict[str, Any]:
    if not n:
        return {"count": 0, "n": 0, "value": None, "reason": if_none}
    return {"count": count, "n": n, "value": count / n, "ci": list(wilson(count / n, n))}


def _engagements(project: Project) -> dict[str, Any]:
    found = outcome_counts(project)
    shares = {
        outcome: _share(count, found["n"], "None has an outcome yet.") | {"title": Engagement.Outcome(outcome).label}
        for outcome, count in found["outcomes"].items()
    }
    return found | {"outcomes": shares}


def _upheld(project: Project) -> dict[str, Any]:
    """A proposal is upheld if its case ended in a breach of a rule, and no appeal reversed that."""
    proposed = Case.objects.filter(project=project, proposal__isnull=False)
    steps = Decision.objects.filter(case__in=proposed.filter(stage__in=[Case.Stage.CLOSED, Case.Stage.APPEAL]))
    last = dict(steps.order_by("pk").values_list("case", "outcome"))
    scores = dict(proposed.values_list("pk", "proposal__score"))

    def upheld(cases: list[int]) -> dict[str, Any]:
        found = [last[case] in BREACHES for case in cases if case in last]
        return _share(sum(found), len(found), "None has been decided yet.")

    bands = []
    for low, high in pairwise(_BAND_EDGES):
        if cases := [case for case, score in scores.items() if low <= score < high or score == high == 1]:
            bands.append({"from": low, "to": high, "proposals": len(cases), "upheld": upheld(cases)})
    return {"upheld": upheld(list(scores)), "bands": bands[::-1]}


def _agreement(project: Project) -> dict[str, Any]:
    # Cases still in second review are left out: their totals would show a reviewer what the first one chose.
    steps = Decision.objects.filter(case__project=project).exclude(case__stage=Case.Stage.SECOND)
    steps = steps.select_related("measure").defer("note", "posts")
    seconds = steps.filter(stage=Case.Stage.SECOND)
    first = {each.case_id: each for each in steps.filter(stage=Case.Stage.FIRST, case__in=seconds.values("case"))}
    # Only a case's earliest second review is sure to have been made before any discussion.
    second = {each.case_id: each for each in seconds.order_by("-pk")}
    pairs = [(first[case], other) for case, other in second.items() if case in first]
    same = [one for one, other in pairs if substance(one) == substance(other)]
    confirmed, heavy = sum(one.needs_two for one in same), sum(one.needs_two for one, _ in pairs)
    counts = Counter((one.outcome, other.outcome, one.name, other.name) for one, other in pairs)
    fields = ("first", "second", "first_name", "second_name", "cases")
    return {
        "agreement": _share(len(same), len(pairs), "No case has had a second review yet."),
        "blocks_confirmed": _share(confirmed, heavy, "None has had a second review yet."),
        "second_reviews": [dict(zip(fields, (*pair, count), strict=True)) for pair, count in counts.most_common()],
    }


def _splits(project: Project) -> dict[str, Any]:
    cases = Case.objects.filter(project=project).exclude(stage=Case.Stage.SECOND)  # for the same reason
    counts = Discussion.objects.filter(case__in=cases).aggregate(
        settled=Count("settled_by"), referred=Count("pk", filter=Q(third_called_by__isnull=False, settled_by=None))
    )
    return {"splits": counts, "interim_measures": Interim.objects.filter(case__in=cases).count()}


def _appeals(project: Project) -> dict[str, Any]:
    heard = Appeal.objects.filter(decision__case__project=project).exclude(result="")
    results, if_none = Counter(heard.values_list("result", flat=True)), "No appeal has been heard yet."
    return {
        "reversals": _share(results[Appeal.Result.REVERSED], results.total(), if_none),
        "softenings": _share(results[Appeal.Result.SOFTENED], results.total(), if_none),
        "heard_by_involved": _share(heard.filter(by_involved=True).count(), results.total(), if_none),
    }


def _false_positives(project: Project) -> dict[str, Any]:
    model = account_model(project)
    threshold = (Setup.objects.filter(project=project).first() or Setup()).threshold
    point = measured_point(model.evaluation, threshold) if model else None
    if point:
        reason = "No test account is in this group."
    else:
        reason = "The model was not measured at so low a threshold." if model else "No account model has been trained."
    rates = {}
    for group in (Group.COMPARISON.value, Group.CONTROL.value):
        alarms, n = point[group] if point else (0, 0)
        rates[group] = _share(alarms, n, reason)
    return {"model": model and str(model), "threshold": threshold, "measured_at": point and point["threshold"], **rates}
