"""The card of one tagger version. The weights are no part of a release."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from apps.analysis import provenance
from apps.analysis.verdict.methods import methods_sentences
from apps.audit.models import Event
from apps.core.markdown import literal
from apps.core.wording import counted, percent
from apps.gazetteer.queries import has_gazetteer
from apps.prompts.models import FrozenPrompt
from apps.releases.frozen_prompt import PublishedPrompt
from apps.releases.merges import Merge
from apps.releases.prose import NO_INTERVAL, bullets, document, hub_task, table, varies
from apps.releases.splitting import Splitter
from apps.splits.assignment import DEV, TEST
from apps.splits.models import Holdout
from apps.splits.queries import learned_by, reads_only_texts
from apps.taggers import queries
from apps.taggers.models import Abstention, Version
from apps.taggers.sources import Source

_MEASURES = ("precision", "recall", "f1")


def path_of(version: Version) -> str:
    return f"models/{version.tagger}-v{version.number}.md"


@dataclass(frozen=True)
class Overlap:
    """A release's dev and test items whose texts a version's training had."""

    test: int
    dev: int
    test_size: int
    dev_size: int
    is_recorded: bool  # or else the counts are upper bounds


def overlap_of(version: Version, splitter: Splitter, answered_at: Mapping[bytes, float]) -> Overlap:
    """`answered_at` has the earliest answer on each text, for a version whose training left no record."""
    test, dev = splitter.members(TEST), splitter.members(DEV)
    if holdout := Holdout.objects.filter(job=version.job_id).first():
        history = splitter.history
        learned = set(history.removed.references_in(holdout, learned_by(version, holdout)))
        had = {entry.text for entry in splitter.entries.values() if history.is_among(entry, learned)}
    elif version.learned_from and _was_undone_since(version):
        had = {entry.text for entry in (*test, *dev)}
    else:
        moment = version.created_at.timestamp()
        had = {text for text, at in answered_at.items() if at <= moment} if version.learned_from else set()
    in_test, in_dev = (sum(entry.text in had for entry in members) for members in (test, dev))
    return Overlap(in_test, in_dev, len(test), len(dev), is_recorded=holdout is not None)


def _was_undone_since(version: Version) -> bool:
    """Answers that were imported again look newer than the version, which may have learned from them all the same."""
    return Event.objects.filter(project=version.project_id, action="import.undone", at__gt=version.created_at).exists()


def _overlap_sentences(version: Version, overlap: Overlap) -> Iterator[str]:
    if not overlap.test_size:
        yield "This release has no test split."
    else:
        yield _known_overlap(version, overlap) if overlap.is_recorded else _possible_overlap(version, overlap)
    if overlap.dev and version.learned_from:
        had = "Its training had" if overlap.is_recorded else "It may have learned from"
        yield f"{had} {overlap.dev:,} of the {counted(overlap.dev_size, 'dev item')}."
    if has_gazetteer(version.focused_project):
        yield (
            "In the project it tags with the gazetteer, which harvests no name from a test item. An entry that a "
            "person made may have been prompted by one."
        )


def _known_overlap(version: Version, overlap: Overlap) -> str:
    of_test = f"{overlap.test:,} of this release’s {counted(overlap.test_size, 'test item')}"
    if not overlap.test:
        return "It learned from none of this release’s test items: neither from their labels nor from their texts."
    if reads_only_texts(version):
        return f"It learned from no labels, but its training had the texts of {of_test}."
    return (
        f"Its training had {of_test}, which became test items later. Do not report its score on the test split: a "
        "version that is trained after this release holds them all out."
    )


def _possible_overlap(version: Version, overlap: Overlap) -> str:
    if reads_only_texts(version):
        return "It learned from no labels, but may have learned from texts of any split, the test split included."
    if not version.learned_from:
        return "It learned from no finals, so from none of this release’s test labels."
    if overlap.test:
        why = (
            "an import has been undone since, so its finals are not known"
            if _was_undone_since(version)
            else f"{overlap.test:,} of {overlap.test_size:,} had an answer on their text when it was trained"
        )
        return (
            f"It may have learned from this release’s test items: {why}, and its training did not follow the "
            "project’s splits. Do not report its score on the test split: a version that is trained after this "
            "release holds them all out."
        )
    return "It did not learn from this release’s test labels: all were given after it was trained."


def _prompt_overlap(overlap: Overlap) -> str:
    if not overlap.test_size:
        return "This release has no test split."
    shown = f"{overlap.test:,}" if overlap.test else "none"
    advice = " Leave those out when you score it." if overlap.test else ""
    dev = f" It shows {overlap.dev:,} of the {counted(overlap.dev_size, 'dev item')}." if overlap.dev else ""
    return f"Its prompt shows {shown} of this release’s {counted(overlap.test_size, 'test item')}.{advice}{dev}"


def _training(version: Version) -> list[tuple[str, str]]:
    return [
        ("Base model", provenance.base_name(version) or "none"),
        ("Date of training", version.created_at.date().isoformat()),
        ("Learned from", counted(version.learned_from, "final")),
        *((title, "auto" if value is None else str(value)) for title, value in queries.titled_settings(version)),
        ("Data fingerprint", version.fingerprint[:12]),
    ]


def _prompting(version: Version, frozen: FrozenPrompt) -> list[tuple[str, str]]:
    return [
        ("Language model", f"{provenance.base_name(version)}, {provenance.where_run(frozen)}"),
        ("Prompt frozen on", version.created_at.date().isoformat()),
        ("Prompt digest", frozen.parsed.digest[: provenance.DIGEST_SHOWN]),
        ("The prompt shows", counted(len(frozen.parsed.item_keys), "item")),
        ("Gave no valid answer on", counted(Abstention.objects.filter(version=version).count(), "item")),
    ]


def render(
    version: Version, release: str, overlap: Overlap, merges: Sequence[Merge], prompt: PublishedPrompt | None
) -> str:
    """`merges` are those of its question, and only a language model has a `prompt`."""
    project = version.focused_project
    facts = [
        *[("Question", f"{project.question.key}: {project.question.prompt}")] * project.has_several_questions,
        *(_prompting(version, prompt.frozen) if prompt else _training(version)),
        ("Active at release", "yes" if version.is_active else "no"),
    ]
    limits = [
        "It suggests labels to people who decide. It is not meant to decide anything about a person by itself.",
        "Scores come from this project’s texts, and say little about other genres, languages or times.",
        "Where annotators saw a tagger’s suggestions, the finals may lean towards it, which flatters its score.",
        *queries.type_gaps(version),
    ]
    made = "Its prompt was written" if prompt else "It was trained and scored"
    limits += [
        f"{made} before “{merge.label}” was merged into “{merge.into}”."
        for merge in merges
        if merge.at > version.created_at
    ]
    if prompt:
        limits.append("What the model was trained on is not known here. It may have seen these texts, if public.")
    if is_remote := bool(prompt and prompt.frozen.address):
        limits.append("The items’ texts were sent to that address. The model behind its name may have changed since.")
    if version.saw_erased:
        limits.append("It learned from posts of an account that has since been erased, and may still reflect them.")
    parts = [
        f"# {version}",
        literal(f"A tagger of “{project.name}”, as of release {release}. The release does not hold its weights."),
        "## Overlap with the test split",
        literal(_prompt_overlap(overlap) if prompt else " ".join(_overlap_sentences(version, overlap))),
        "## Model and prompt" if prompt else "## Training",
        table(["Setting", "Value"], facts, words=2),
        literal(prompt.note) if prompt else "",
        "## Evaluation",
        *_evaluation(version, is_prompted=bool(prompt)),
        "## Limits",
        bullets(limits),
    ]
    is_on_the_hub = version.base and not (is_remote or provenance.is_local_copy(version))
    base = {"base_model": version.base} if is_on_the_hub else {}
    return document(parts, base | {"pipeline_tag": hub_task(project.question)})


def _evaluation(version: Version, *, is_prompted: bool) -> Iterator[str]:
    yield literal(version.method)
    if is_prompted:
        source = Source(version.focused_project.question, version.tagger, version)
        yield literal(methods_sentences(source) or "There is no result of the alternative annotator test for it.")
    elif version.scores:
        yield "These scores were taken at training, on the finals that there were then."
        yield from _scores(version.scores)
        for each in version.scores.get("tables", ()):
            yield literal(f"Beside the baselines on “{each['title']}”, {each['positives']:,} of {each['n']:,} finals:")
            rows = [
                [row["model"], *(_figure(row[key]) for key in ("auc", *_MEASURES)), row["n"]] for row in each["rows"]
            ]
            yield table(["Model", "AUC", "Precision", "Recall", "F1", "Finals"], rows)
    else:
        yield "It was not scored at training."
    if since := queries.scores_since_training(version):
        yield "Against the items that it answered and that people settled, perhaps with its suggestion on screen:"
        yield from _scores(since)


def _figure(value: float | None) -> str:
    return "n/a" if value is None else f"{value:.2f}"


def _scores(scores: Mapping[str, Any]) -> Iterator[str]:
    finals = counted(scores["n"], "final")
    if scores["value"] is None:
        yield f"Its {scores['measure']} is undefined: neither it nor the {finals} had any span."
        return
    low, high = map(percent, scores["ci"])
    interval = f"95% interval {low} to {high}" if varies(scores["ci"]) else NO_INTERVAL
    chance = f" Random answers would score {percent(scores['random'])}." if scores.get("random") else ""
    yield f"On {finals}, its {scores['measure']} is {percent(scores['value'])} ({interval}).{chance}"
    rows = [[row["label"], *(_figure(row[key]) for key in _MEASURES), row["finals"]] for row in scores["labels"]]
    yield table(["Label", "Precision", "Recall", "F1", "In the finals"], rows)
    if any("n/a" in row for row in rows):
        yield "n/a: the tagger never gave the label, or no final had it."
