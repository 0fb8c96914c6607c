"""Which measures a kind of answer gets, and how the report names and explains them. `Kind.scoring` picks one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from apps.core.wording import joined

from . import choices, likeness, rankings, spans
from .across import across
from .bootstrap import Draws
from .estimate import Estimate
from .likeness import Likeness
from .patterns import ReadingPatterns, numbered, reading_patterns
from .spans.marked import MarkedSpans
from .spans.subsets import SpanSubsets
from .spans.words import split_texts
from .summary import Summary

if TYPE_CHECKING:
    from apps.agreement.table import ReadingTable

# Of the measures in `Summary.further`, and of those that only a label has.
_OTHER_TITLES = {
    "gwet_ac1": "Gwet’s AC1",
    "kappa_linear": "Weighted kappa, linear",
    "kappa_quadratic": "Weighted kappa, quadratic",
    "specific": "Specific agreement",
}
_SKEW_GAP = 0.1  # how far AC1 must lie above kappa or alpha before the gap is worth a note
_SKEWED_NAMED = 3


class Subsets(Protocol):
    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        """The named measures on some of the compared items, given as indices into `table.compared().items`."""


class Scoring(ABC):
    titles: dict[str, str]  # by measure, the headline first
    subset_measures: tuple[str, ...]  # for a group or a period, the headline first
    pair_measure: str  # in the heat map
    about_measures: str
    about_matrix: str
    about_labels: str
    distance = ""  # alpha's, where the question's scale does not say it
    has_labels = True  # `scoring_of` takes this from the kind

    @abstractmethod
    def measure(self, table: "ReadingTable") -> Summary: ...

    @abstractmethod
    def subsets(self, table: "ReadingTable") -> Subsets: ...

    def skew_note(self, summary: Summary) -> str:
        """Says so when uneven labels, more than disagreement, hold the chance-corrected figures down."""
        return ""

    def across(self, table: "ReadingTable", is_inside: np.ndarray) -> Estimate | None:
        """Agreement of some readings with the rest on the same items, if there is such a measure."""
        return None

    def likeness(self, answers: Sequence[dict[str, Any]]) -> Likeness:
        """For the verdict on a tagger. Each answer holds this question's value alone."""
        return likeness.by_equality([repr(answer) for answer in answers])

    @property
    def headline(self) -> str:
        return next(iter(self.titles))

    def title(self, measure: str) -> str:
        return self.titles.get(measure) or _OTHER_TITLES[measure]


class NoScoring(Scoring):
    """For answers that are never compared. Its one measure is undefined, and says why."""

    titles = {"alpha": "Krippendorff’s alpha"}
    subset_measures = ("alpha",)
    pair_measure = "alpha"
    about_measures = "Free text has no agreement, since no two people write the same words."
    about_matrix = about_labels = ""
    has_labels = False

    def measure(self, table: "ReadingTable") -> Summary:
        items = len(table.compared().items)
        return Summary(items, len(table.annotators), {"alpha": Estimate.undefined(self.about_measures, items)})

    def subsets(self, table: "ReadingTable") -> Subsets:
        return self

    def draws(self, items: np.ndarray, names: Collection[str], seed: int = 0) -> dict[str, Draws]:
        return {"alpha": Draws(np.full(2, np.nan), len(items), self.about_measures)}


class ChoiceScoring(Scoring):
    """For one value per item. `scale` is one of `alpha.SCALES`, and `order` lists the values of an ordinal one."""

    titles = {
        "alpha": "Krippendorff’s alpha",
        "fleiss_kappa": "Fleiss’ kappa",
        "cohen_kappa": "Cohen’s kappa",
        "observed": "Observed agreement",
    }
    subset_measures = ("alpha", "fleiss_kappa", "gwet_ac1", "observed")
    pair_measure = "cohen_kappa"
    about_matrix = "Each pair of readings counts once."
    about_labels = (
        "Each label against all the rest. Specific agreement is how often, when one person gave the label, the other "
        "gave it too. A rare label can have a low alpha beside a high AC1: judge it by alpha and specific agreement."
    )

    def __init__(self, value_of: Callable[[dict[str, Any]], Hashable], scale: str, order: Sequence[str] = ()) -> None:
        self.value_of, self.scale, self.order = value_of, scale, order
        distance = "by MASI distance, which gives credit for overlapping sets" if scale == "masi" else scale
        self.about_measures = (
            "Kappa and alpha are 1 for perfect agreement and 0 for chance. By custom, an alpha from 0.800 is reliable, "
            f"and one from 0.667 allows tentative conclusions. Alpha here is {distance}."
        )

    def _readings(self, table: "ReadingTable") -> ReadingPatterns:
        values = [self.value_of(answer) for answer in table.answers()]
        return reading_patterns(table.item, table.annotator, table.answer, table.annotators, values)

    def measure(self, table: "ReadingTable") -> Summary:
        return choices.summarise(self._readings(table), scale=self.scale, order=self.order, by_label=self.has_labels)

    def subsets(self, table: "ReadingTable") -> Subsets:
        return choices.ChoiceSubsets(self._readings(table), scale=self.scale, order=self.order)

    def across(self, table: "ReadingTable", is_inside: np.ndarray) -> Estimate | None:
        values, value = numbered([self.value_of(answer) for answer in table.answers()])
        return across(table.item_index, is_inside.astype(int), value[table.answer], values, self.scale, self.order)

    def likeness(self, answers: Sequence[dict[str, Any]]) -> Likeness:
        values = [self.value_of(answer) for answer in answers]
        if self.scale == "nominal":
            return likeness.by_equality(values)
        if self.scale == "masi":
            return likeness.of_label_sets(values)
        return likeness.on_scale(values, self.scale, self.order)

    def skew_note(self, summary: Summary) -> str:
        kappa = summary.measures["fleiss_kappa"]
        if not summary.labels or not _is_depressed(kappa, summary.further):
            return ""
        commonest = summary.labels[0]
        share = commonest.uses / sum(each.uses for each in summary.labels)
        if share <= 0.5:
            return ""
        return (
            f"The labels are skewed: {share:.1%} of the answers are “{commonest.label}”. People would often agree by "
            f"chance alone, so kappa is only {kappa.value:.2f} although they agree on "
            f"{summary.measures['observed'].value:.1%}. Gwet’s AC1, which skew does not depress, is "
            f"{summary.further['gwet_ac1'].value:.2f}. Report both, and check the rare labels: a high AC1 does not "
            "show that people agree on those."
        )


class SetScoring(ChoiceScoring):
    """For a set of labels per item."""

    distance = "the MASI distance between sets"

    def skew_note(self, summary: Summary) -> str:
        skewed = [each.label for each in summary.labels if _is_depressed(each.measures["alpha"], each.measures)]
        if not skewed:
            return ""
        names = [f"“{name}”" for name in skewed[:_SKEWED_NAMED]]
        names += [f"{len(skewed) - _SKEWED_NAMED} more"] if skewed[_SKEWED_NAMED:] else []
        return (
            f"Some labels are nearly always or nearly never given: {joined(names)}. "
            "Chance agreement on them is high, which holds their alpha well below Gwet’s AC1. Report both per label."
        )


def _is_depressed(figure: Estimate, others: dict[str, Estimate]) -> bool:
    ac1 = others["gwet_ac1"].value
    return figure.value is not None and ac1 is not None and ac1 - figure.value >= _SKEW_GAP


class RankingScoring(Scoring):
    titles = {"alpha": "Krippendorff’s alpha", "kendall_tau": "Kendall’s tau", "observed": "Same whole order"}
    subset_measures = rankings.MEASURES
    pair_measure = "kendall_tau"
    distance = "the normalised Kendall distance"
    about_measures = (
        "Alpha here is by Kendall’s distance: the share of pairs of parts that two people put in opposite order. It is "
        "1 for perfect agreement and 0 for chance. Where items share their parts’ ids, a habit of putting one id first "
        "counts as chance. Kendall’s tau, a mean over the items, takes every order to be equally likely by chance."
    )
    about_matrix = about_labels = ""

    def __init__(self, key: str) -> None:
        self.key = key

    def _readings(self, table: "ReadingTable") -> ReadingPatterns:
        values = [tuple(answer[self.key]) for answer in table.answers()]
        return reading_patterns(table.item, table.annotator, table.answer, table.annotators, values)

    def measure(self, table: "ReadingTable") -> Summary:
        return rankings.summarise(self._readings(table))

    def subsets(self, table: "ReadingTable") -> Subsets:
        return rankings.RankingSubsets(self._readings(table))

    def likeness(self, answers: Sequence[dict[str, Any]]) -> Likeness:
        return likeness.of_rankings([answer[self.key] for answer in answers])

    def skew_note(self, summary: Summary) -> str:
        alpha, tau = summary.measures["alpha"].value, summary.measures["kendall_tau"].value
        if alpha is None or tau is None or tau - alpha < _SKEW_GAP:
            return ""
        return (
            f"The same ids tend to come first from item to item, which holds alpha at {alpha:.2f} although Kendall’s "
            f"tau is {tau:.2f}. If readers could not tell the parts by their id or place, go by tau. Report both."
        )


class SpanScoring(Scoring):
    titles = {
        "span_f1": "Span F1, exact",
        "span_f1_overlap": "Span F1, overlapping",
        "cohen_kappa": "Token-level kappa",
        "unitizing_alpha": "Unitizing alpha",
    }
    subset_measures = ("span_f1", "span_f1_overlap")
    pair_measure = "span_f1"
    about_measures = (
        "Exact F1 asks for the same label and the same edges, overlapping F1 for the same label and a shared "
        "character: a wide gap between them means that people differ on where spans end. Cohen’s kappa over words and "
        "Krippendorff’s unitizing alpha over characters are 1 for perfect agreement and 0 for chance."
    )
    about_matrix = (
        "For each pair of readings, spans with the same edges are set against each other, and any other span against "
        "(nothing). Both (nothing) means that neither marked a span in the item."
    )
    about_labels = "Each label’s spans alone. A wide gap between the two F1s means that people differ on its edges."

    def __init__(self, key: str) -> None:
        self.key = key

    def _marks(self, compared: "ReadingTable") -> MarkedSpans:
        fields = itemgetter("start", "end", "label")
        answers = (set(map(fields, answer[self.key])) for answer in compared.answers())
        return MarkedSpans.of_columns(
            compared.item_index, compared.annotator, compared.answer, compared.annotators, answers
        )

    def measure(self, table: "ReadingTable") -> Summary:
        compared = table.compared()
        texts = split_texts(compared.item_texts())
        return spans.summarise(self._marks(compared), texts, annotators=len(table.annotators))

    def subsets(self, table: "ReadingTable") -> Subsets:
        return SpanSubsets(self._marks(table.compared()))

    def likeness(self, answers: Sequence[dict[str, Any]]) -> Likeness:
        fields = itemgetter("start", "end", "label")
        return likeness.of_spans([frozenset(map(fields, answer[self.key])) for answer in answers])
