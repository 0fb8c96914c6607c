"""The card of one tagger version. The weights are no part of a release."""

from collections.abc import Iterator, Mapping
from pathlib import PurePath
from typing import Any

from apps.exchange.releases.prose import bullets, document, table
from apps.exchange.releases.splitting import DEV, TEST
from apps.projects.markdown import literal
from apps.projects.models import Task
from apps.projects.templatetags.figures import counted, percent
from apps.taggers import catalogue, queries
from apps.taggers.models import Version

_MEASURES = ("precision", "recall", "f1")


def path_of(version: Version) -> str:
    return f"models/{version.tagger}-v{version.number}.md"


def exposure(version: Version, sizes: Mapping[str, int], answered: Mapping[str, int]) -> list[str]:
    """Whether the version may have learned from held-out items. `answered` counts those answered before it was made."""
    if TEST not in sizes:
        lines = ["This release has no test split."]
    elif not version.learned_from:
        lines = ["It learned from no finals, so from none of this release’s test labels."]
    elif answered[TEST]:
        lines = [
            f"It may have learned from this release’s test items: {answered[TEST]:,} of {sizes[TEST]:,} had an answer "
            "on their text when it was trained, and its training did not follow this release’s splits. Do not report "
            "its score on the test split: train anew on the train split alone."
        ]
    else:
        lines = ["It did not learn from this release’s test labels: all were given after it was trained."]
    if version.learned_from and answered[DEV]:
        lines.append(f"It may have learned from {answered[DEV]:,} of the {counted(sizes[DEV], 'dev item')}.")
    if catalogue.find(version.project.task, version.tagger).weighs_hints:
        lines.append("It may have learned from unlabelled texts of the project, those of any split included.")
    if version.project.task == Task.SPANS:
        lines.append("In the project it tags with the gazetteer, which takes names from the finals of every split.")
    return lines


def render(version: Version, release: str, exposure: list[str]) -> str:
    project = version.project
    # A folder's path may hold the name of whoever runs the server.
    is_local = PurePath(version.base).is_absolute()
    facts = [
        ("Base model", f"a local copy, in a folder named {PurePath(version.base).name}" if is_local else version.base),
        ("Trained on", version.created_at.date().isoformat()),
        ("Learned from", counted(version.learned_from, "final")),
        *((title, "auto" if value is None else str(value)) for title, value in queries.titled_settings(version)),
        ("Data fingerprint", version.fingerprint[:12]),
        ("Active at release", "yes" if version.is_active else "no"),
    ]
    limits = [
        "It suggests labels to people who decide. It is not meant to decide anything about a person by itself.",
        "Scores come from this project’s texts, and say little about other genres, languages or times.",
        "Where annotators saw a tagger’s suggestions, the finals may lean towards it, which flatters its score.",
        *queries.type_gaps(version),
    ]
    if version.saw_erased:
        limits.append("It learned from posts of an account that has since been erased, and may still reflect them.")
    parts = [
        f"# {version}",
        literal(f"A tagger of “{project.name}”, as of release {release}. The release does not hold its weights."),
        "## Overlap with the test split",
        literal(" ".join(exposure)),
        "## Training",
        table(["Setting", "Value"], facts, words=2),
        "## Evaluation",
        *_evaluation(version),
        "## Limits",
        bullets(limits),
    ]
    front_matter = {
        **({} if is_local else {"base_model": version.base}),
        "pipeline_tag": "token-classification" if project.task == Task.SPANS else "text-classification",
    }
    return document(parts, front_matter)


def _evaluation(version: Version) -> Iterator[str]:
    yield literal(version.method)
    if version.scores:
        yield "These scores were taken at training, on its own choice of finals and not on this release’s test split."
        yield from _scores(version.scores)
        for each in version.scores.get("tables", ()):
            yield literal(f"Beside the baselines on “{each['title']}”, {each['positives']:,} of {each['n']:,} finals:")
            rows = [
                [row["model"], *(_figure(row[key]) for key in ("auc", *_MEASURES)), row["n"]] for row in each["rows"]
            ]
            yield table(["Model", "AUC", "Precision", "Recall", "F1", "Finals"], rows)
    else:
        yield "It was not scored at training: there were too few finals."
    if since := queries.scores_since_training(version):
        yield "Against the items that it pre-labelled and that people then settled, many with its suggestion on screen:"
        yield from _scores(since)


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _scores(scores: Mapping[str, Any]) -> Iterator[str]:
    finals = counted(scores["n"], "final")
    if scores["value"] is None:
        yield f"Its {scores['measure']} is undefined: neither it nor the {finals} had any span."
        return
    low, high = map(percent, scores["ci"])
    chance = f" Random answers would score {percent(scores['random'])}." if scores.get("random") else ""
    yield f"On {finals}, its {scores['measure']} is {percent(scores['value'])} (95% interval {low} to {high}).{chance}"
    rows = [[row["label"], *(_figure(row[key]) for key in _MEASURES), row["finals"]] for row in scores["labels"]]
    yield table(["Label", "Precision", "Recall", "F1", "In the finals"], rows)
    if any("n/a" in row for row in rows):
        yield "n/a: the tagger never gave the label, or no final had it."
