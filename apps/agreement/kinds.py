"""How each stored shape of answer (label, labels, spans) is measured and presented. A kind takes its shape's."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from operator import itemgetter
from typing import Protocol

import numpy as np

from apps.agreement.measures import choices, spans
from apps.agreement.measures.bootstrap import Draws
from apps.agreement.measures.patterns import Readings, collapse_columns
from apps.agreement.measures.summary import Summary
from apps.agreement.table import Reading, Table, fetch_by_key
from apps.corpus.models import Item
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.questions.label_set import scale_order

__all__ = ["TITLES", "Items", "Parts", "Reading", "Scoring", "scoring_of"]

Items = Sequence[list[Reading]]


class Parts(Protocol):
    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        """The named measures on some of the table's compared items, given by their places among those."""


@dataclass(frozen=True)
class Scoring:
    measure: Callable[[Project, Table], Summary]
    parts: Callable[[Project, Table], Parts]
    titles: dict[str, str]  # by measure, the headline first
    about_measures: Callable[[Project], str]
    about_matrix: str = "Each pair of readings counts once."
    part_measures: tuple[str, ...] = ("alpha", "fleiss_kappa", "gwet_ac1", "observed")  # the headline first
    pair_measure: str = "cohen_kappa"  # in the heat map
    about_labels: str = (
        "Each label against all the rest. Specific agreement is how often, when one person gave the label, the other "
        "gave it too. A rare label can have a low alpha beside a high AC1: judge it by alpha and specific agreement."
    )

    def summarise(self, project: Project, items: Items) -> Summary:
        return self.measure(project, Table.of(list(chain.from_iterable(items))))

    @property
    def headline(self) -> str:
        return next(iter(self.titles))

    def title(self, measure: str) -> str:
        return self.titles.get(measure) or TITLES[measure]


def _collapsed(table: Table, values: Sequence[Hashable]) -> Readings:
    return collapse_columns(table.item, table.annotator, table.answer, table.annotators, values)


def _label(table: Table) -> Readings:
    return _collapsed(table, [answer["label"] for answer in table.answers()])


def _label_sets(table: Table) -> Readings:
    return _collapsed(table, [frozenset(answer["labels"]) for answer in table.answers()])


def _of_label(project: Project, table: Table) -> Summary:
    return choices.summarise_collapsed(
        _label(table), scale=project.question.scale, order=scale_order(project.question) or ()
    )


def _parts_of_label(project: Project, table: Table) -> Parts:
    return choices.Parts(_label(table), scale=project.question.scale, order=scale_order(project.question) or ())


def _of_rhetoric(project: Project, table: Table) -> Summary:
    """The rhetoric paper's own figure is for rhetoric against none, so that stands beside the four-way one."""
    summary = _of_label(project, table)
    binary = summary.measures["alpha"]
    if summary.items:
        readings = _collapsed(table, [answer["label"] == "none" for answer in table.answers()])
        binary = choices.Parts(readings, scale="nominal").draws(np.arange(summary.items), ["alpha"])["alpha"].estimate()
    return replace(summary, measures={**summary.measures, "alpha_binary": binary})


def _of_labels(project: Project, table: Table) -> Summary:
    return choices.summarise_collapsed(_label_sets(table), scale="masi")


def _parts_of_labels(project: Project, table: Table) -> Parts:
    return choices.Parts(_label_sets(table), scale="masi")


def _of_spans(project: Project, table: Table) -> Summary:
    compared = table.compared()
    texts = spans.split_texts(_texts(compared.items.tolist()))
    return spans.summarise_columns(_marks(compared), texts, annotators=len(table.annotators))


def _parts_of_spans(project: Project, table: Table) -> Parts:
    return spans.Parts(_marks(table.compared()))


def _marks(table: Table) -> spans.Marks:
    fields = itemgetter("start", "end", "label")
    answers = (set(map(fields, answer["spans"])) for answer in table.answers())
    return spans.Marks.of_columns(table.place, table.annotator, table.answer, table.annotators, answers)


def _texts(items: list[int]) -> Iterator[list[str]]:
    for chunk, (keys, texts) in fetch_by_key(Item.objects.all(), items, "text"):
        found = dict(zip(keys, texts, strict=True))
        yield [found.get(item, "") for item in chunk]


# Of the measures outside `Summary.measures`.
TITLES = {
    "gwet_ac1": "Gwet’s AC1",
    "kappa_linear": "Weighted kappa, linear",
    "kappa_quadratic": "Weighted kappa, quadratic",
    "specific": "Specific agreement",
}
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
_LABEL = Scoring(
    _of_label, _parts_of_label, _CHOICE_TITLES, lambda project: _ABOUT_CHOICES.format(project.question.scale)
)
_RHETORIC = Scoring(
    _of_rhetoric,
    _parts_of_label,
    {"alpha": _CHOICE_TITLES["alpha"], "alpha_binary": "Alpha, rhetoric or none", **_CHOICE_TITLES},
    lambda project: _ABOUT_CHOICES.format("nominal") + " On rhetoric or none, the paper’s two annotators reached 0.53.",
)
_LABELS = Scoring(
    _of_labels,
    _parts_of_labels,
    _CHOICE_TITLES,
    lambda project: _ABOUT_CHOICES.format("by MASI distance, which gives credit for overlapping sets"),
)
_SPANS = Scoring(
    _of_spans,
    _parts_of_spans,
    part_measures=("span_f1", "span_f1_overlap"),
    pair_measure="span_f1",
    about_labels="The spans of each label alone. A wide gap between the two F1s means that people differ on its edges.",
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
    if project.task == Task.RHETORIC and "none" in project.question.label_names:
        return _RHETORIC
    return _SCORINGS[project.question.kind.key]
