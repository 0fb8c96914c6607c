"""A model's output in a table: in columns of its own, or in the place where people's answers would be."""

from collections.abc import Callable
from typing import Any

from apps.core.numbers import as_number
from apps.formats import questions
from apps.formats.doubts import Choice, Doubt
from apps.formats.mapping import label_lists
from apps.formats.mapping.assigning import Assignment
from apps.formats.mapping.choices import RESERVED, Mapping, Role
from apps.formats.mapping.draft import Draft
from apps.formats.mapping.finding_questions import coder_in
from apps.formats.mapping.gaps import is_gap
from apps.formats.mapping.grid import as_text
from apps.formats.mapping.known_exports import OUR_OWN
from apps.formats.records import ANSWERS, UNNAMED_TAGGER, Answer, FormatError
from apps.formats.values import RowError, folded, listed, shown

Row = dict[str, Any]
_DETAILS = {
    Role.SCORE: ("score", "confidence", "probability"),
    Role.PROBABILITIES: ("probabilities", "probs"),
    Role.RATIONALE: ("rationale", "reasoning", "explanation", "reason"),
}
_PLAIN_NAMES = ("prediction", "predicted", "predicted_label", "pred")


def _has_own_place(found: Assignment) -> bool:
    native_keys = {folded(column) for column in found.having(RESERVED)}
    return bool(found.having(Role.PREDICTION) or native_keys & {"prediction", "predictions"})


def _names_tagger(found: Assignment) -> bool:
    return bool(found.options.tagger or found.having(Role.TAGGER))


def find(draft: Draft) -> None:
    """By their names. Beside a text they stay metadata, unless the file is said to hold predictions."""
    found = draft.assignment
    if found.export is OUR_OWN:
        return
    is_alone = found.having(Role.ID) and not (found.having(Role.TEXT) or draft.has_parts or draft.names_rater)
    if (is_alone or _names_tagger(found)) and not _has_own_place(found):
        for name in _PLAIN_NAMES if draft.options.answer_key != ANSWERS else ():
            if not found.having(Role.PREDICTION):
                found.propose({name: Role.PREDICTION})
    if (is_alone or found.having(Role.PREDICTION)) and not draft.options.tagger and not draft.names_rater:
        found.propose_usual(Role.TAGGER, "tagger")
    is_one_models = len(found.having(Role.PREDICTION)) == 1 or (_names_tagger(found) and not _has_own_place(found))
    for role, names in _DETAILS.items() if is_one_models else ():
        # Beside people's answers, a score or a reason may be theirs.
        if not (found.having(Role.PREDICTION) and found.having(Role.TEXT) and not _names_tagger(found)):
            found.propose_usual(role, *(name for name in names if name not in draft.options.questions))


def check(draft: Draft) -> None:
    """Call once every column has its role."""
    found, options = draft.assignment, draft.options
    columns = found.having(Role.PREDICTION)
    for column in columns if options.answer_key == ANSWERS else ():
        if column not in found.asks:
            found.asks[column] = _question_of(column, found)
    if options.tagger and found.export is OUR_OWN:
        raise FormatError("The file is Doubleread’s own table, which names its taggers. Leave out --tagger.")
    if _names_tagger(found) and not _has_own_place(found):
        if draft.names_rater or found.having(Role.OWN_ANSWER):
            raise FormatError("The file names its annotators, so its answers are not a model’s. Leave out --tagger.")
        if not (draft.has_answers or found.having(Role.FINAL)):
            raise FormatError(
                f"{draft.grid.place}no column is named as the model’s answer. The columns are "
                f"{listed(draft.grid.columns)}. Name it with --label-column."
            )
    places = [(_tagger_of(column, found), found.asks.get(column)) for column in columns]
    if len(set(places)) < len(places):
        raise FormatError(f"The columns {listed(columns)} would be one tagger’s answers to one question.")
    details = found.having(*_DETAILS)
    if details and (len({tagger for tagger, _ in places}) > 1 or not (columns or _names_tagger(found))):
        raise FormatError(
            f"{shown(details[0])} belongs with one model’s prediction, and the file has "
            f"{'several' if columns else 'none'}. Check --column."
        )
    before = Mapping.of(options.remembered or {}).tagger if found.inherited is not None else None
    is_said = _names_tagger(found) or _has_own_place(found) or draft.names_rater or options.annotator_from
    if before and found.having(Role.ANSWER, Role.INDICATOR, Role.FINAL) and not is_said:
        raise Doubt(
            "The last file of this kind held a model’s predictions, and this one does not say whose its answers are.",
            [
                Choice(f"They are the predictions of {shown(before)}", {"tagger": before}),
                Choice("They are finals", {"annotator_from": "none"}),
            ],
        )


def _question_of(column: str, found: Assignment) -> str:
    known = found.options.questions
    if question := questions.named(column, known.values()):
        return question.key
    if keys := [key for key in known if coder_in(column, key)]:
        return max(keys, key=len)
    raise FormatError(f"The name {shown(column)} does not tell which question it predicts. Check --column.")


def _tagger_of(column: str, found: Assignment) -> str:
    """Empty where the file or a column names it."""
    key = found.asks.get(column)
    name = (coder_in(column, key) if key else "") or column.strip()
    return "" if _names_tagger(found) or folded(name) in (*_PLAIN_NAMES, key) else name


class PredictionColumns:
    """Gives a row's predictions the shape that they have in the native file."""

    def __init__(self, found: Assignment) -> None:
        self._named, self._tagger = found.options.tagger, found.one(Role.TAGGER)
        self._columns = {column: _tagger_of(column, found) for column in found.having(Role.PREDICTION)}
        self._score, self._probabilities, self._rationale = map(found.one, _DETAILS)
        self.takes_answers = _names_tagger(found) and not _has_own_place(found)

    def __bool__(self) -> bool:
        return bool(self._columns or self.takes_answers)

    def add(self, item: Row, row: Row, read: Callable[[str], Answer | None]) -> None:
        """`read` gives the answer in a column."""
        given = [(name, answer) for column, name in self._columns.items() if (answer := read(column))]
        if self.takes_answers and item.get("final"):
            given, item["final"] = [("", item["final"])], None
        if given:
            item["predictions"] = [
                {"tagger": name or self.tagger_in(row), **answer, **self._details(row)} for name, answer in given
            ]

    def tagger_in(self, row: Row) -> str:
        name = as_text(row.get(self._tagger)).strip() if self._tagger else ""
        if self._tagger and not (name or self._named):
            raise RowError("the row has a prediction, but its tagger is blank")
        return name or self._named or UNNAMED_TAGGER

    def _details(self, row: Row) -> Row:
        score, given, rationale = (
            as_text(row.get(column)).strip() if column else ""
            for column in (self._score, self._probabilities, self._rationale)
        )
        details: Row = {"rationale": rationale or None}
        if score and not is_gap(score):
            # A score has no thousands, so its comma is a decimal one.
            details["score"] = score if (number := as_number(score.replace(",", "."))) is None else number
        if given and not is_gap(given):
            details["probabilities"] = given if (read := label_lists.structure_in(given)) is None else read or None
        return details
