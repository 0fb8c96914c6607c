"""The items that an analysis reads: an outcome and a few metadata cells for each."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet

from apps.agreement.coverage import Standing, is_always_answered, standing_of
from apps.agreement.table import as_text, decoded
from apps.agreement.units import Units, parser
from apps.analysis.independence import independent_answers
from apps.analysis.spec import AnalysisSpec, Origin
from apps.corpus.models import Item
from apps.corpus.queries import answering
from apps.gazetteer.queries import has_gazetteer
from apps.projects.models import Project
from apps.quality.models import OutOfFold
from apps.questions import answers
from apps.questions.models import Question
from apps.taggers import sources
from apps.taggers.models import FormerPrediction, Prediction
from apps.taggers.queries import with_prelabel

FINAL, INDEPENDENT = "final", "independent"
_CHUNK = 5000
_SET_APART, _UNANSWERED = "with a label that is set apart", "with a final that does not answer this question"
_NOT_APPLICABLE = "with a final that this question does not apply to"


@dataclass
class Rows:
    outcomes: list[Any] = field(default_factory=list)
    sources: list[tuple[str, str]] = field(default_factory=list)  # (FINAL, "") or (an Origin or INDEPENDENT, tagger)
    cells: dict[str, list[Any]] = field(default_factory=dict)
    left_out: Counter[str] = field(default_factory=Counter)  # by reason

    def add(self, outcome: Any, source: tuple[str, str], meta: dict[str, Any]) -> None:
        self.outcomes.append(outcome)
        self.sources.append(source)
        for name, cells in self.cells.items():
            cells.append(meta.get(name))


def reader(question: Question) -> Callable[[str], Units | str]:
    """From a stored answer to its units, or to the reason why its item is left out."""
    parse, kind = parser(question), question.kind
    known, set_apart = set(question.label_names), set(question.set_apart_labels)

    @lru_cache(_CHUNK)
    def read(stored: str) -> Units | str:
        units = parse(stored)
        labels = {name for name, _ in units} if kind.has_labels else set()
        if labels - known:
            return "with a label that the project no longer has"
        return _SET_APART if labels & set_apart else units

    return read


def _final_reader(question: Question, read: Callable[[str], Units | str]) -> Callable[[str], Units | str]:
    """As `read`, for a final, which holds the values of other questions too and may lack this one's."""
    if is_always_answered(question):
        return read

    @lru_cache(_CHUNK)
    def read_final(stored: str) -> Units | str:
        answer = answers.current(json.loads(stored), question.project)
        if answers.is_set_apart(question.project, answer):
            return _SET_APART
        if (standing := standing_of(answer, question)) == Standing.ANSWERED:
            return read(json.dumps({question.key: answer[question.key]}))
        return _NOT_APPLICABLE if standing in (Standing.NOT_APPLICABLE, Standing.RULED_OUT) else _UNANSWERED

    return read_final


def _scan(items: QuerySet[Item], project: Project, spec: AnalysisSpec, rows: Rows, *fields: Any) -> Iterator[Any]:
    """Yields each item's metadata, and its row of key, metadata as text and `fields`."""
    found = items.order_by("pk").values_list("key", as_text("meta"), *fields).iterator(_CHUNK)
    while chunk := list(islice(found, _CHUNK)):
        if spec.random_share:
            inside = [row for row in chunk if project.is_in_random_share(row[0])]
            rows.left_out["outside the random share"] += len(chunk) - len(inside)
            chunk = inside
        yield from zip(decoded([row[1] for row in chunk]), chunk, strict=True)


def label_rows(project: Project, spec: AnalysisSpec) -> Rows:
    """An outcome is the set of labels in the item's final."""
    rows = Rows(cells={name: [] for name in spec.columns})
    read_final = _final_reader(project.question, reader(project.question))
    items = Item.objects.filter(project=project).exclude(state=Item.State.DISCARDED)
    names = lru_cache(_CHUNK)(lambda units: frozenset(name for name, _ in units))
    for meta, (_, _, final) in _scan(items, project, spec, rows, as_text("final__answer")):
        answer = read_final(final) if final else "with no final"
        if isinstance(answer, str):
            rows.left_out[answer] += 1
        else:
            rows.add(names(answer), (FINAL, ""), meta)
    return rows


def _other_predictions(question: Question, wanted: str) -> dict[int, tuple[str, str, int | None, Origin]]:
    """By item, a prediction that had not seen the final and that is not its pre-label."""
    is_earlier = Q(item__final__at__gt=F("version__created_at"))
    origins: list[tuple[Origin, QuerySet[Any]]] = [
        (Origin.IMPORTED, Prediction.objects.filter(version=None, is_prelabel=False)),
        (Origin.EARLIER, Prediction.objects.filter(is_earlier, is_prelabel=False)),
        (Origin.EARLIER, FormerPrediction.objects.filter(is_earlier)),
    ]
    return {
        item: (answer, tagger, number, origin)
        for origin, rows in origins
        if wanted in ("", origin)
        for item, answer, tagger, number in rows.filter(question=question, item__final__isnull=False)
        .order_by("-pk")
        .values_list("item", as_text("answer"), "tagger", "number")
    }


def error_rows(project: Project, spec: AnalysisSpec) -> Rows:
    """An outcome is whether a prediction that did not learn from the item's final differs from it."""
    if spec.tagger:
        return _errors_of_one(project, spec)
    rows, read = Rows(cells={name: [] for name in spec.columns}), reader(project.question)
    folded = OutOfFold.objects.filter(answering(project), project=project).values_list(
        "item", as_text("answer"), "tagger"
    )
    out_of_fold = {row[0]: row for row in folded} if spec.origin in ("", Origin.OUT_OF_FOLD) else {}
    unseen = Q(final__at__gt=F("prelabel__version__created_at"))
    # A span tagger that learned from no finals may still use gazetteer entries that were taken from them.
    if not has_gazetteer(project):
        unseen |= Q(prelabel__version__learned_from=0)
    fields = ("pk", as_text("final__answer"), as_text("prelabel__answer"), "prelabel__tagger", "prelabel__number")
    flags = ("prelabel__version", ExpressionWrapper(unseen, BooleanField()))
    items = with_prelabel(Item.objects.filter(project=project, final__isnull=False), project.question)
    others, read_final = _other_predictions(project.question, spec.origin), _final_reader(project.question, read)
    for meta, row in _scan(items, project, spec, rows, *fields, *flags):
        _, _, pk, final, predicted, tagger, number, version, is_unseen = row
        origin = Origin.IMPORTED if version is None else Origin.EARLIER if is_unseen else None
        if pk in others and not (predicted and origin and spec.origin in ("", origin)):
            predicted, tagger, number, origin = others[pk]
        if pk in out_of_fold:
            (_, predicted, tagger), number, origin = out_of_fold[pk], None, Origin.OUT_OF_FOLD
        truth = read_final(final)
        if isinstance(truth, str):
            rows.left_out[truth] += 1
        elif not predicted or spec.origin not in ("", origin):
            rows.left_out["with a final but no such prediction" if spec.origin else "with no prediction"] += 1
        elif not origin:
            rows.left_out["predicted by a tagger that may have learned from the final"] += 1
        elif isinstance(guess := read(predicted), str):
            rows.left_out[guess] += 1
        else:
            rows.add(_is_wrong(truth, guess, spec.label), (origin, _tagger(tagger, number)), meta)
    return rows


def _errors_of_one(project: Project, spec: AnalysisSpec) -> Rows:
    rows, read = Rows(cells={name: [] for name in spec.columns}), reader(project.question)
    source, read_final = sources.find(project.question, spec.tagger), _final_reader(project.question, read)
    given, origin = independent_answers(source), (INDEPENDENT if source.version else Origin.IMPORTED, source.name)
    items = Item.objects.filter(project=project, final__isnull=False)
    for meta, (_, _, pk, final) in _scan(items, project, spec, rows, "pk", as_text("final__answer")):
        if isinstance(truth := read_final(final), str):
            rows.left_out[truth] += 1
        elif pk in given.taught:
            rows.left_out["whose final the tagger may have learned from"] += 1
        elif pk not in given.answers:
            rows.left_out["on which the tagger abstained" if pk in given.abstained else "with no prediction"] += 1
        elif isinstance(guess := read(json.dumps(given.answers[pk])), str):
            rows.left_out[guess] += 1
        else:
            rows.add(_is_wrong(truth, guess, spec.label), origin, meta)
    return rows


def _is_wrong(truth: Units, guess: Units, label: str) -> bool:
    return any(label in ("", name) for name, _ in truth ^ guess)


def _tagger(name: str, number: int | None) -> str:
    return name if number is None else f"{name} v{number}"


def sample_of_metadata(project: Project, size: int) -> Sequence[dict[str, Any]]:
    """From both ends, since a later import may bring other columns."""
    items = Item.objects.filter(project=project).values_list("pk", "meta")
    return list(dict([*items.order_by("pk")[: size // 2], *items.order_by("-pk")[: size // 2]]).values())
