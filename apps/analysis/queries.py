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
from apps.analysis.spec import AnalysisSpec, Basis, Origin
from apps.corpus.models import Item
from apps.corpus.queries import answering
from apps.gazetteer.queries import has_gazetteer
from apps.projects.models import Project
from apps.quality.models import OutOfFold
from apps.questions import answers
from apps.questions.models import Question
from apps.taggers.models import FormerPrediction, Prediction
from apps.taggers.queries import with_prelabel

FINAL = "final"
_CHUNK = 5000
_SET_APART, _UNANSWERED = "with a label that is set apart", "with a final that does not answer this question"
_NOT_APPLICABLE = "with a final that this question does not apply to"


@dataclass
class Rows:
    outcomes: list[Any] = field(default_factory=list)
    sources: list[tuple[str, str]] = field(default_factory=list)  # (FINAL, "") or (an Origin or "", tagger)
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
    items = with_prelabel(items, project.question).order_by("pk")
    found = items.values_list("key", as_text("meta"), *fields).iterator(_CHUNK)
    while chunk := list(islice(found, _CHUNK)):
        if spec.random_share:
            inside = [row for row in chunk if project.is_in_random_share(row[0])]
            rows.left_out["outside the random share"] += len(chunk) - len(inside)
            chunk = inside
        yield from zip(decoded([row[1] for row in chunk]), chunk, strict=True)


def label_rows(project: Project, spec: AnalysisSpec) -> Rows:
    """An outcome is the set of labels that the item has."""
    rows, read = Rows(cells={name: [] for name in spec.columns}), reader(project.question)
    items = Item.objects.filter(project=project).exclude(state=Item.State.DISCARDED)
    fields = (as_text("final__answer"), as_text("prelabel__answer"), "prelabel__tagger", "prelabel__number")
    lacking = {Basis.FINALS: "no final", Basis.PREDICTIONS: "no prediction"}.get(Basis(spec.basis))
    names = lru_cache(_CHUNK)(lambda units: frozenset(name for name, _ in units))
    read_final = _final_reader(project.question, read)
    for meta, (_, _, final, predicted, tagger, number) in _scan(items, project, spec, rows, *fields):
        answer, source = read_final(final) if final else None, (FINAL, "")
        if answer == _UNANSWERED and spec.basis != Basis.FINALS:
            answer = final = None
        # An item that people have set apart stays out, whatever a tagger makes of it.
        if not isinstance(answer, str) and spec.basis != Basis.FINALS and (not final or lacking):
            answer, source = read(predicted) if predicted else None, ("", _tagger(tagger, number))
        if isinstance(answer, frozenset):
            rows.add(names(answer), source, meta)
        else:
            rows.left_out[answer or f"with {lacking or 'neither a final nor a prediction'}"] += 1
    return rows


def _other_predictions(question: Question, wanted: str) -> dict[int, tuple[str, str, int | None, Origin]]:
    """By item, a prediction that had not seen the final and that is not its pre-label."""
    origins: dict[Origin, QuerySet[Any]] = {
        Origin.IMPORTED: Prediction.objects.filter(version=None, is_prelabel=False),
        Origin.EARLIER: FormerPrediction.objects.filter(item__final__at__gt=F("version__created_at")),
    }
    return {
        item: (answer, tagger, number, origin)
        for origin, rows in origins.items()
        if wanted in ("", origin)
        for item, answer, tagger, number in rows.filter(question=question, item__final__isnull=False)
        .order_by("-pk")
        .values_list("item", as_text("answer"), "tagger", "number")
    }


def error_rows(project: Project, spec: AnalysisSpec) -> Rows:
    """An outcome is whether a prediction that did not learn from the item's final differs from it."""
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
    items = Item.objects.filter(project=project, final__isnull=False)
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
            is_wrong = any(spec.label in ("", name) for name, _ in truth ^ guess)
            rows.add(is_wrong, (origin, _tagger(tagger, number)), meta)
    return rows


def _tagger(name: str, number: int | None) -> str:
    return name if number is None else f"{name} v{number}"


def sample_of_metadata(project: Project, size: int) -> Sequence[dict[str, Any]]:
    """From both ends, since a later import may bring other columns."""
    items = Item.objects.filter(project=project).values_list("pk", "meta")
    return list(dict([*items.order_by("pk")[: size // 2], *items.order_by("-pk")[: size // 2]]).values())
