"""The people's random sample beside a tagger's independent answers, as the arrays that a corrected estimate needs."""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress, islice
from typing import Any

import numpy as np
import scipy

from apps.agreement.table import as_text, decoded
from apps.agreement.units import Units
from apps.analysis.independence import Independent, independent_answers, why_not_fillable
from apps.analysis.queries import reader
from apps.analysis.random_sample import RandomSample, may_pass, people_sample
from apps.analysis.statistics.powered import Paired
from apps.core.numbers import as_number
from apps.core.wording import counted
from apps.corpus.models import Item
from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers import sources
from apps.taggers.models import Prediction
from apps.taggers.sources import Source

Labels = frozenset[str]
NO_ANSWER = -1
_CHUNK = 5000
_NO_CHANCE = 0.001  # the p-value below which a tagger's gaps are taken to depend on what was sampled


@dataclass(frozen=True)
class Evidence:
    """One place in each array for each item that an estimate is about. Answers are places in `answers`."""

    source: Source | None
    sample: RandomSample
    how: str  # the tagger's answers came about
    why_people_only: str  # why the tagger's answers cannot be used, and what to run
    left_out: Counter[str]  # of the items, by reason
    cells: dict[str, list[Any]]
    answers: list[Labels]
    predicted: np.ndarray  # NO_ANSWER where the tagger gave none that counts
    is_sampled: np.ndarray
    # The sampled items' finals, or else their readings, less those that set the item apart or lack this question.
    reading_items: np.ndarray
    reading_answers: np.ndarray
    reading_shares: np.ndarray  # of the item's readings

    def __len__(self) -> int:
        return len(self.predicted)

    @property
    def obstacle(self) -> str:
        """Why there is no figure at all."""
        return "" if len(self.reading_items) else self.sample.obstacle or "No sampled item has an answer that counts."

    def rate(self, label: str) -> Paired:
        return self._outcome([label in each for each in self.answers], is_rate=True)

    def rating(self) -> Paired:
        """The answers as numbers, where the labels are a scale."""
        numbers = np.array([as_number(next(iter(each))) if len(each) == 1 else None for each in self.answers], float)
        return self._outcome(numbers, is_rate=False)

    def number(self, numbers: np.ndarray, belongs: Callable[[Labels], bool]) -> Paired:
        """A number that every item has, among the items whose labels are of some kind."""
        inside = np.array([*map(belongs, self.answers), False], float)
        people, predicted = self._per_item(inside), inside[self.predicted]
        return Paired(self.is_sampled, numbers, people, numbers, predicted, np.arange(len(self)), is_rate=False)

    def _outcome(self, of_answer: Sequence[float] | np.ndarray, *, is_rate: bool) -> Paired:
        """An item that the tagger did not answer counts on the people's side only, sampled or not."""
        values = np.append(np.asarray(of_answer, float), np.nan)
        weights, totals = self._per_item(np.isfinite(values)), self._per_item(np.nan_to_num(values))
        people = np.divide(totals, weights, out=np.zeros(len(self)), where=weights > 0)
        predicted = values[self.predicted]
        is_answered = np.isfinite(predicted)
        usual = predicted[is_answered].mean() if is_answered.any() else 0.0
        model = np.nan_to_num(predicted, nan=usual), is_answered.astype(float)
        return Paired(self.is_sampled, people, weights, *model, np.arange(len(self)), is_rate=is_rate)

    def _per_item(self, of_answer: np.ndarray) -> np.ndarray:
        weighted = of_answer[self.reading_answers] * self.reading_shares
        return np.bincount(self.reading_items, weighted, len(self)).astype(float)


def shown_source(question: Question) -> Source | None:
    """The tagger of the newest pre-label, or with none, the first that has answered."""
    known = sources.of_question(question)
    shown = Prediction.objects.prelabels(question).order_by("-pk").values_list("version", "tagger").first()
    return next(
        (each for each in known if (each.version and each.version.pk, each.tagger) == shown), next(iter(known), None)
    )


def gather(
    project: Project, source: Source | None, *, columns: Sequence[str] = (), assume_random: bool = False
) -> Evidence:
    """Of the question in focus. With no `source`, or one that cannot be used, every estimate is the people's alone."""
    sample = people_sample(project, assume_random=assume_random)
    ids, is_discarded, cells = _items(project, columns, is_wanted=bool(sample.answers))
    is_sampled, kept = _among(ids, sample.answers.keys() | sample.unusable), ~is_discarded
    answers: dict[int, Answer] = {}
    how, why, left_out = "", "No tagger has answered this question yet.", Counter[str]()
    if source and sample.answers:
        independent = independent_answers(source)
        is_asked = _among(ids, independent.answers.keys() | independent.abstained)
        # Unread items hold some that people would discard, so those that they did discard stay on the tagger's side.
        usable = kept | is_asked
        why = _why_unusable(source, independent, ids[usable], is_sampled[usable], is_asked[usable])
        if not why:
            answers, how, is_taught = independent.answers, independent.how, _among(ids, independent.taught)
            left_out[f"whose text {source.name} was given as an example"] = int((usable & is_taught).sum())
            kept = usable & ~is_taught
    if not kept.all():
        ids, is_sampled = ids[kept], is_sampled[kept]
        cells = {name: list(compress(each, kept)) for name, each in cells.items()}
    coder = _Coder(project.question)
    predicted = np.array([coder.code(answers.get(item)) for item in ids.tolist()], int)
    readings = [
        (place, code, 1 / len(given))
        for place in np.flatnonzero(is_sampled).tolist()
        for given in [sample.answers.get(int(ids[place]), [])]
        for code in map(coder.code, given)
        if code != NO_ANSWER
    ]
    places, codes, shares = np.array(readings, float).reshape(-1, 3).T
    arrays = predicted, is_sampled, places.astype(int), codes.astype(int), shares
    return Evidence(source, sample, how, why, +left_out, cells, list(coder.codes), *arrays)


def _items(
    project: Project, columns: Sequence[str], *, is_wanted: bool
) -> tuple[np.ndarray, np.ndarray, dict[str, list[Any]]]:
    """Their ids, which are discarded, and their cells."""
    items = Item.objects.filter(project=project) if is_wanted else Item.objects.none()
    ids: list[int] = []
    cells: dict[str, list[Any]] = {name: [] for name in columns}
    found = items.order_by("pk").values_list("pk", *[as_text("meta")] * bool(columns)).iterator(_CHUNK)
    while chunk := list(islice(found, _CHUNK)):
        ids += [row[0] for row in chunk]
        metas = list(decoded([row[1] for row in chunk])) if columns else []
        for name, each in cells.items():
            each += [meta.get(name) for meta in metas]
    discarded = set(items.filter(state=Item.State.DISCARDED).values_list("pk", flat=True))
    return np.array(ids, int), _among(np.array(ids, int), discarded), cells


def _among(ids: np.ndarray, chosen: set[int]) -> np.ndarray:
    return np.isin(ids, np.fromiter(chosen, int, len(chosen)))


def _why_unusable(
    source: Source, independent: Independent, ids: np.ndarray, is_sampled: np.ndarray, is_asked: np.ndarray
) -> str:
    """The correction takes the tagger to treat sampled items like the rest, which it cannot if it passed some over."""
    if is_sampled.all():
        return "People labelled every item, so a tagger has nothing to add."
    if not is_sampled.any():
        return ""
    is_taught = _among(ids, independent.taught)
    mending = why_not_fillable(source) or _how_to_fill(source)
    # A prompt's few examples can be left out of everything. A training's finals may be most of the sample.
    is_prompted = source.tagger == "llm" and 2 * is_taught[is_sampled].sum() < is_sampled.sum()
    if not (is_prompted or _is_negligible(is_taught, is_sampled)):
        return (
            f"“{source.name}” may have learned from {counted(int(is_taught.sum()), 'item')} that people read, so its "
            f"answers there say nothing of its errors elsewhere. {mending}"
        )
    lacking = ~is_asked & ~is_taught
    if _is_negligible(lacking, is_sampled):
        return ""
    sampled, others = int(is_sampled.sum()), int((~is_sampled).sum())
    in_sample, in_rest = int(lacking[is_sampled].sum()), int(lacking[~is_sampled].sum())
    # Pre-labelling passes over just what people have read. A file's gaps, or items with no text, may fall anywhere.
    was_passed_over = source.version and not _is_negligible(_among(ids, independent.unasked), is_sampled)
    if not was_passed_over and _are_even(in_sample, sampled, in_rest, others):
        return ""
    return (
        f"“{source.name}” has read {sampled - in_sample:,} of the {counted(sampled, 'sampled item')} and "
        f"{others - in_rest:,} of the {others:,} others. Those that it lacks could bias a correction. {mending}"
    )


def _are_even(in_sample: int, sampled: int, in_rest: int, others: int) -> bool:
    """Whether the sample has its share of the gaps, but for chance or for as many as a sample may pass over."""
    if abs(in_sample - sampled * in_rest / others) <= may_pass(sampled):
        return True
    table = [[in_sample, sampled - in_sample], [in_rest, others - in_rest]]
    return bool(scipy.stats.fisher_exact(table).pvalue >= _NO_CHANCE)


def _how_to_fill(source: Source) -> str:
    project = source.question.project
    question = f" --question {source.question.key}" if project.has_several_questions else ""
    return (
        "Have it tag the items that this needs, on the Estimate page or with "
        f'`doubleread alt-test {project.slug}{question} --tagger "{source.name}" --fill`.'
    )


def _is_negligible(is_odd: np.ndarray, is_sampled: np.ndarray) -> bool:
    """Too few to move a rate near a half by more than a fifth of its standard error."""
    return bool(max(is_odd[is_sampled].mean(), is_odd[~is_sampled].mean()) <= 0.1 / is_sampled.sum() ** 0.5)


class _Coder:
    """Numbers the distinct sets of labels."""

    def __init__(self, question: Question) -> None:
        self.key, self.read = question.key, reader(question)
        self.codes: dict[Labels, int] = {}
        self._seen: dict[str, int] = {}

    def code(self, answer: Answer | None) -> int:
        if answer is None or self.key not in answer:
            return NO_ANSWER
        value = answer[self.key]
        if isinstance(value, str) and value in self._seen:
            return self._seen[value]
        units: Units | str = self.read(json.dumps({self.key: value}))
        code = NO_ANSWER
        if not isinstance(units, str):
            code = self.codes.setdefault(frozenset(name for name, _ in units), len(self.codes))
        if isinstance(value, str):
            self._seen[value] = code
        return code
