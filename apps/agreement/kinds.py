"""How each kind of answer is measured and presented. A new kind is a `Scoring` and a line in `_SCORINGS`."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from apps.agreement.measures import choices, spans
from apps.agreement.measures.summary import Summary
from apps.corpus.answers import kind_of
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.formats.words import split_words
from apps.projects.models import Project, Task

_TEXTS_PER_QUERY = 900


class Reading(NamedTuple):
    item: int
    annotator: str
    answer: Answer
    prelabel: Any


Items = Sequence[list[Reading]]


@dataclass(frozen=True)
class Scoring:
    summarise: Callable[[Project, Items], Summary]
    titles: dict[str, str]  # by measure, the headline first
    about_measures: Callable[[Project], str]
    about_matrix: str = "Each pair of readings counts once."


def _of_label(project: Project, items: Items) -> Summary:
    triples = ((r.item, r.annotator, r.answer["label"]) for r in chain.from_iterable(items))
    return choices.summarise(triples, scale=project.scale, order=project.label_names)


def _of_rhetoric(project: Project, items: Items) -> Summary:
    """The rhetoric paper's own figure is for rhetoric against none, so that stands beside the four-way one."""
    summary = _of_label(project, items)
    triples = ((r.item, r.annotator, str(r.answer["label"] == "none")) for r in chain.from_iterable(items))
    binary = choices.summarise(triples, scale="nominal")
    return replace(summary, measures={**summary.measures, "alpha_binary": binary.measures["alpha"]})


def _of_labels(project: Project, items: Items) -> Summary:
    triples = ((r.item, r.annotator, frozenset(r.answer["labels"])) for r in chain.from_iterable(items))
    return choices.summarise(triples, scale="masi")


def _of_spans(project: Project, items: Items) -> Summary:
    return spans.summarise(_marked_texts(items))


def _marked_texts(items: Items) -> Iterator[spans.MarkedText]:
    for start in range(0, len(items), _TEXTS_PER_QUERY):
        chunk = items[start : start + _TEXTS_PER_QUERY]
        compared = [readings[0].item for readings in chunk if len(readings) > 1]
        texts = dict(Item.objects.filter(pk__in=compared).values_list("pk", "text"))
        for readings in chunk:
            text = texts.get(readings[0].item, "")
            marks = {
                r.annotator: {spans.Span(each["start"], each["end"], each["label"]) for each in r.answer["spans"]}
                for r in readings
            }
            yield spans.MarkedText(len(text), np.array(split_words(text), dtype=np.int32).reshape(-1, 2), marks)


_CHOICE_TITLES = {
    "alpha": "Krippendorff’s alpha",
    "fleiss_kappa": "Fleiss’ kappa",
    "cohen_kappa": "Cohen’s kappa",
    "observed": "Observed agreement",
}
_ABOUT_CHOICES = (
    "Kappa and alpha are 1 for perfect agreement and 0 for chance. By custom, an alpha from 0.800 is reliable, and one "
    "from 0.667 allows tentative conclusions. Alpha here is {}."
)
_LABEL = Scoring(_of_label, _CHOICE_TITLES, lambda project: _ABOUT_CHOICES.format(project.scale))
_RHETORIC = Scoring(
    _of_rhetoric,
    {"alpha": _CHOICE_TITLES["alpha"], "alpha_binary": "Alpha, rhetoric or none", **_CHOICE_TITLES},
    lambda project: _ABOUT_CHOICES.format("nominal") + " On rhetoric or none, the paper’s two annotators reached 0.53.",
)
_LABELS = Scoring(
    _of_labels,
    _CHOICE_TITLES,
    lambda project: _ABOUT_CHOICES.format("by MASI distance, which gives credit for overlapping sets"),
)
_SPANS = Scoring(
    _of_spans,
    titles={
        "span_f1": "Span F1, exact",
        "span_f1_overlap": "Span F1, overlapping",
        "cohen_kappa": "Token-level kappa",
        "unitizing_alpha": "Unitizing alpha",
    },
    about_measures=lambda project: (
        "Exact F1 asks for the same label and the same edges, overlapping F1 for the same label and a shared "
        "character: a wide gap between them means that people differ on where spans end. Cohen’s kappa over words and "
        "Krippendorff’s unitizing alpha over characters are 1 for perfect agreement and 0 for chance."
    ),
    about_matrix=(
        "For each pair of readings, spans with the same edges are set against each other, and any other span against "
        "(nothing). Both (nothing) means that neither marked a span in the item."
    ),
)

_SCORINGS = {"label": _LABEL, "labels": _LABELS, "spans": _SPANS}


def scoring_of(project: Project) -> Scoring:
    if project.task == Task.RHETORIC and "none" in project.label_names:
        return _RHETORIC
    return _SCORINGS[kind_of(project).key]
