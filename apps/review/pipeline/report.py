"""The state of a review project for the command line: counts and rates, and nothing about any one account."""

from collections.abc import Iterator
from typing import Any

from apps.core.intervals import wilson
from apps.projects.models import Project
from apps.review.cases.oversight import summary
from apps.review.marks import errors
from apps.review.models import Account, AccountModel, Post, Setup, TopicModel
from apps.review.models.pipeline import measured_point
from apps.review.pipeline import funnel, queries
from apps.review.pipeline.services import topics_in_words

_REPORT_THRESHOLD = 0.5


def topics(model: TopicModel) -> dict[str, Any]:
    """Without the sample posts, whose ids would lead to listed accounts."""
    listed = [{key: topic[key] for key in ("id", "words", "posts")} for topic in model.topics]
    return {"topics": listed, "posts": model.posts, "coherence": model.coherence}


def topic_lines(model: TopicModel) -> Iterator[str]:
    yield "Topic    Posts  Words"
    for topic in model.topics:
        yield f"{topic['id']:>5} {topic['posts']:>8,}  {' '.join(topic['words'])}"


def state(project: Project) -> dict[str, Any]:
    model, posts = queries.account_model(project), Post.objects.filter(project=project)
    return {
        **summary(project),
        "accounts": Account.objects.filter(project=project).count(),
        "posts": posts.count(),
        "posts_set_aside": posts.filter(set_aside=True).count(),
        "threshold": Setup.of(project).threshold,
        "model": model and _model(model),
        "evaluation": model and model.evaluation,
        "funnel": funnel.latest(project),
        "errors": errors.report(project),
    }


def _model(model: AccountModel) -> dict[str, Any]:
    return {"name": str(model), **{key: getattr(model, key) for key in ("topic", "topics", "base", "settings")}}


def state_lines(found: dict[str, Any]) -> Iterator[str]:
    yield f"Accounts: {found['accounts']:,}"
    yield f"Posts: {found['posts']:,}, of which {found['posts_set_aside']:,} set aside for their language"
    yield f"Reports: {found['reports']:,}"
    yield f"Proposals: {found['proposals']:,}"
    yield f"Decisions: {found['decisions']:,}"
    yield f"Open cases: {sum(found['open'].values()):,}"
    if (upheld := found["upheld"])["n"]:
        yield f"Proposals upheld: {_rate(upheld['count'], upheld['n'])}"
    if last := found["funnel"]:
        yield f"\nAt the last run, with {last['model']}:"
        yield from funnel_lines(last)
    if model := found["model"]:
        yield f"\nIn use: {model['name']}, on {topics_in_words(model['topics'])}, from {model['base']}\n"
        yield from evaluation_lines(found["evaluation"], found["threshold"])
        yield from (f"\n{warning}" for warning in found["evaluation"]["warnings"])
    else:
        yield "There is no account model yet."
    yield from errors.report_lines(found["errors"])


def funnel_lines(found: dict[str, Any]) -> Iterator[str]:
    yield "Held back     Left"
    yield f"{'':>9} {found['accounts']:>8,}  {funnel.START}"
    for step in found["steps"]:
        yield f"{step['held_back']:>9,} {step['left']:>8,}  {step['words']}"
    yield f"{'':>9} {found['proposed']:>8,}  Proposed"
    yield from found["notes"]


def evaluation_lines(evaluation: dict[str, Any], threshold: float) -> Iterator[str]:
    accounts = evaluation["accounts"]
    yield f"On {accounts['test']:,} test accounts, {accounts['listed']:,} of them listed, cut at {_REPORT_THRESHOLD}:"
    yield f"{'Model':<28}   AUC  Prec.   Rec.     F1  95% interval of F1"
    for row in evaluation["rows"]:
        figures = "  ".join(
            "  n/a" if row[key] is None else f"{row[key]:>5.2f}" for key in ("auc", "precision", "recall", "f1")
        )
        yield f"{row['name']:<28} {figures}  {row['f1_ci'][0]:.2f} to {row['f1_ci'][1]:.2f}"
    yield "\nMcNemar's test (exact):"
    for pair in evaluation["mcnemar"]:
        p = "p < 0.001" if pair["p"] < 0.001 else f"p = {pair['p']:.3f}"
        yield f"{pair['first'] + ' against ' + pair['second'].lower():<52} {p}"
    yield "\nFalse-positive rates with all features:"
    in_use = measured_point(evaluation, threshold)
    for point in evaluation["curve"]:
        if point["threshold"] == _REPORT_THRESHOLD or point is in_use:
            for group in ("comparison", "control"):
                yield f"{group:<10} at {point['threshold']:.2f}: {_rate(*point[group])}"


def _rate(count: int, n: int) -> str:
    if not n:
        return "undefined, with no test account"
    low, high = wilson(count / n, n)
    return f"{count / n:.1%} ({count:,} of {n:,}; 95% interval {low:.1%} to {high:.1%})"
