"""Reads one row of a Prodigy file, which Prodigy calls a task."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from apps.core.spans import Span
from apps.formats import native, objects, values
from apps.formats.answers import checked_span, of_spans
from apps.formats.objects import JsonRow
from apps.formats.offsets import CONVERTED, Extent, Utf16, extent_in
from apps.formats.quotations import require_quoted
from apps.formats.records import Answer, Prediction, ReadOptions, Record, tally
from apps.formats.values import MAX_NAME, RowError, folded, shown

VERDICTS = ("accept", "reject", "ignore")
TAGGER = "imported"
_BINARY_SPAN_VIEWS = ("ner", "spans", "pos")
_LABEL_VIEWS = ("choice", "classification")
# Keys that are read here, or that only describe Prodigy's screen.
_NOT_METADATA = (
    *("meta", "mention", "spans", "tokens", "label", "accept", "options", "answer", "cats", "score", "priority"),
    *("config", "versions", "sessions", "view_id", "relations", "arcs", "flagged"),
    *("_input_hash", "_task_hash", "_view_id", "_session_id", "_annotator_id", "_timestamp", "_is_binary"),
)
_UNNAMED_SESSION = re.compile(r"\d{4}-\d\d-\d\d_\d\d-\d\d-\d\d")
_utf16 = lru_cache(maxsize=1)(Utf16)  # built at most once for all the spans of a text


class Judgment(NamedTuple):
    by: str | None
    answer: Answer
    at: str | None = None
    is_partial: bool = False  # a yes to one label or span, which says nothing of the others


@dataclass
class ProdigyTask:
    record: Record
    judgments: list[Judgment] = field(default_factory=list)
    question: JsonRow = field(default_factory=dict)  # what was accepted or rejected, where that is the label
    is_whole_item: bool = False  # spaCy's rows are items, not people's answers


def asks_for_verdicts(options: ReadOptions) -> bool:
    return folded(options.label_column or "") == "answer"


def fitted(answer: Answer, options: ReadOptions) -> Answer:
    """A list of one label as that label, if the project takes one. The import refuses other misfits by name."""
    is_single = options.answer_key == "label" and len(answer.get("labels", ())) == 1
    return {"label": answer["labels"][0]} if is_single else answer


def read_task(row: JsonRow, line: int, options: ReadOptions, notes: Counter[str]) -> ProdigyTask:
    task = ProdigyTask(_record(row, line, options, notes))
    text, verdict = task.record.text, row.get("answer")
    if verdict is not None:
        values.choice(verdict, '"answer"', VERDICTS)
    tally(notes, "relations not kept", sum(len(values.array(row.get(key), key)) for key in ("relations", "arcs")))
    tally(notes, "flags not kept", bool(row.get("flagged")))
    if options.answer_key != "spans" and (mention := _mention(row, text, notes)):
        task.record.mention = task.record.mention or mention
        row = row | {"spans": None}

    if asks_for_verdicts(options):
        suggested = {"label": row.get("label"), **of_spans(_spans(row, text, notes))}
        task.question = {key: value for key, value in suggested.items() if value}
        task.record.meta |= task.question
        if verdict in ("accept", "reject"):
            answer = {"labels": [verdict]} if options.answer_key == "labels" else {"label": verdict}
            task.judgments.append(Judgment(_person(row, options, notes), answer, _time(row)))
            return task
    if verdict == "ignore":
        notes["ignored rows, whose text is kept without an answer"] += 1
    elif verdict == "reject":
        notes["rejected rows, whose text is kept without an answer (--label-column answer makes it a label)"] += 1
    elif row.get("cats") is not None and row.get("accept") is None and options.answer_key != "spans":
        _take_categories(task, row, options, notes)
    elif verdict is None:
        _take_suggestion(task, row, options, notes)
    else:
        _take_answer(task, row, options, notes)
    for version in values.mappings(row.get("versions"), "versions", "a version"):
        _take_version(task, version, options, notes)
    return task


def _record(row: JsonRow, line: int, options: ReadOptions, notes: Counter[str]) -> Record:
    text_key, id_key = objects.text_key(row, options.text_column), _key(row, options.id_column or "id")
    taken = {*_NOT_METADATA, text_key, id_key, options.annotator_column and _key(row, options.annotator_column)}
    meta = objects.with_meta(row.get("meta"), {key: value for key, value in row.items() if key not in taken})
    item = {"text": row[text_key], "id": row.get(id_key), "meta": meta, "mention": row.get("mention")}
    return native.to_record(item, line, notes)


def _key(row: JsonRow, name: str) -> str:
    return objects.key_named(name, row) or name


def _view(row: JsonRow) -> Any:
    return row.get("view_id") if row.get("_view_id") == "review" else row.get("_view_id")


def _mention(row: JsonRow, text: str, notes: Counter[str]) -> Extent | None:
    """On the choice screen spans cannot be edited, so a single one that no pattern made is the mention."""
    spans = values.array(row.get("spans"), "spans")
    if _view(row) != "choice" or len(spans) != 1 or "pattern" in values.mapping(spans[0], "a span"):
        return None
    found = _spans(row | {"spans": [spans[0] | {"label": "mention"}]}, text, notes)
    return found[0][:2] if found else None


def _answer(row: JsonRow, text: str, options: ReadOptions, notes: Counter[str]) -> tuple[Answer | None, bool]:
    """The answer, and whether it is partial. One of the wrong kind is returned too, for the import to refuse."""
    labels: list[str] | None = None
    if row.get("accept") is not None or row.get("options"):
        labels = _chosen(row)
    elif row.get("label") not in (None, ""):
        labels = [values.name(row["label"], "the label")]
    elif row.get("cats"):
        labels = [name for name, score in _categories(row).items() if score >= 0.5]
    offers_spans = _view(row) not in _LABEL_VIEWS and (row.get("spans") is not None or row.get("tokens") is not None)

    if labels is None or (options.answer_key == "spans" and offers_spans):
        # Prodigy leaves "spans" out where nothing was marked.
        if not offers_spans and not row.get("spans") and (options.answer_key != "spans" or _view(row) == "text"):
            return None, False
        tally(notes, "labels not kept, since the project takes spans", len(labels or ()))
        return of_spans(_spans(row, text, notes)), _view(row) in _BINARY_SPAN_VIEWS
    tally(notes, "spans not kept, since the row's answer is a label", len(values.array(row.get("spans"), "spans")))
    is_partial = row.get("label") not in (None, "") and row.get("accept") is None and not row.get("options")
    if options.answer_key == "label" and not is_partial and len(labels) < 2:
        return {"label": labels[0]} if labels else None, False
    return {"labels": labels}, is_partial


def _chosen(row: JsonRow) -> list[str]:
    """The chosen options. One whose id is a number is named by its text."""
    offered = values.mappings(row.get("options"), "options", "an option")
    texts = {each["id"]: each["text"] for each in offered if type(each.get("id")) is int and each.get("text")}
    chosen = values.array(row.get("accept"), '"accept"')
    return [values.name(texts.get(each, each) if type(each) is int else each, "a chosen option") for each in chosen]


def _take_answer(task: ProdigyTask, row: JsonRow, options: ReadOptions, notes: Counter[str]) -> None:
    answer, is_partial = _answer(row, task.record.text, options, notes)
    if answer is None:
        notes["accepted rows with no label, whose text is kept without an answer"] += 1
    else:
        # What a reviewer settled on is the final.
        person = None if row.get("_view_id") == "review" else _person(row, options, notes)
        task.judgments.append(Judgment(person, answer, _time(row), is_partial))


def _take_suggestion(task: ProdigyTask, row: JsonRow, options: ReadOptions, notes: Counter[str]) -> None:
    answer, _ = _answer(row, task.record.text, options, notes)
    if answer and any(answer.values()):
        notes["rows that nobody answered, whose labels are read as a prediction"] += 1
        score = values.score(row.get("score"), "the score")
        task.record.prediction = Prediction(TAGGER, fitted(answer, options), score)


def _take_version(task: ProdigyTask, version: JsonRow, options: ReadOptions, notes: Counter[str]) -> None:
    """A reviewed task lists under `versions` the answers that the reviewer saw."""
    sessions = values.array(version.get("sessions"), "a version's sessions")
    answer, is_partial = None, False
    if version.get("answer") == "accept":
        answer, is_partial = _answer(version, task.record.text, options, notes)
    for session in sessions or [None]:
        if answer and (person := _session_owner(session)):
            task.judgments.append(Judgment(person, answer, _time(version) if len(sessions) == 1 else None, is_partial))
        else:
            notes["reviewed answers not kept, being rejected, ignored or by no named person"] += 1


def _categories(row: JsonRow) -> dict[str, float]:
    scores = {}
    for name, value in values.mapping(row["cats"], '"cats"').items():
        if not isinstance(value, int | float) or not 0 <= value <= 1:
            raise RowError(f"the category {shown(name)} must have a number from 0 to 1, not {shown(value)}")
        scores[values.filled(name, "a category")] = float(value)
    return scores


def _take_categories(task: ProdigyTask, row: JsonRow, options: ReadOptions, notes: Counter[str]) -> None:
    """spaCy's `cats`: an answer if all are 0 or 1, and otherwise a prediction."""
    scores = _categories(row)
    task.is_whole_item = row.get("answer") is None
    labels = [name for name, score in scores.items() if score >= 0.5]
    tally(notes, "spans not kept, since the row's answer is a label", len(values.array(row.get("spans"), "spans")))
    if not scores or (options.answer_key == "label" and not labels and (len(scores) == 1 or not any(scores.values()))):
        notes["rows with no category set, whose text is kept without an answer"] += 1
    elif set(scores.values()) <= {0, 1}:
        answer = fitted({"labels": labels}, options)
        task.judgments.append(Judgment(_person(row, options, notes), answer, _time(row)))
    else:
        notes["rows whose categories are scores, read as a prediction"] += 1
        best = max(scores, key=scores.__getitem__)
        single = Prediction(TAGGER, {"label": best}, scores[best])
        task.record.prediction = single if options.answer_key == "label" else Prediction(TAGGER, {"labels": labels})


def _person(row: JsonRow, options: ReadOptions, notes: Counter[str]) -> str | None:
    if column := options.annotator_column:
        return values.name(row.get(_key(row, column)), f"the annotator under {shown(column)}", MAX_NAME)
    given = [row[key] for key in ("_annotator_id", "_session_id") if row.get(key) not in (None, "")]
    person = next(filter(None, map(_session_owner, given)), None)
    if given and not person:
        notes["answers read as finals, since their session is named only by its time"] += 1
    return person


def _session_owner(session: Any) -> str | None:
    """None for a session that is named by its start time, as Prodigy does when no person is given."""
    if session in (None, "") or _UNNAMED_SESSION.fullmatch(str(session)):
        return None
    return values.name(session, "the annotator's name", MAX_NAME)


def _time(row: JsonRow) -> str | None:
    return values.unix_time(row.get("_timestamp"), '"_timestamp"')


def _spans(row: JsonRow, text: str, notes: Counter[str]) -> list[Span]:
    """Checked against the text that they quote, or else against their first and last tokens."""
    tokens, spans = values.array(row.get("tokens"), "tokens"), []
    for each in values.array(row.get("spans"), "spans"):
        if values.mapping(each, "a span").get("answer") in ("reject", "ignore"):
            notes["rejected or ignored spans not kept"] += 1
        else:
            spans.append(checked_span(*_locate(each, text, tokens, notes), each.get("label"), text))
    return spans


def _locate(span: JsonRow, text: str, tokens: list[Any], notes: Counter[str]) -> Extent:
    start, end, quoted = span.get("start"), span.get("end"), span.get("text")
    edges = _edge_tokens(span, tokens)
    if start is None and end is None and edges:
        start, end = edges[0].get("start"), edges[1].get("end")
    start, end = values.integer(start, "the start of a span"), values.integer(end, "the end of a span")

    def matches(extent: Extent | None) -> bool:
        if not extent or not (covered := text[slice(*extent)]):
            return False
        if isinstance(quoted, str) or not edges:
            return bool(covered == quoted)
        return covered.startswith(str(edges[0].get("text", ""))) and covered.endswith(str(edges[1].get("text", "")))

    # Python counts code points, but what a browser script measured is in UTF-16 units.
    if (quoted or edges) and not matches(extent_in(text, start, end)):
        converted = extent_in(text, start, end, _utf16(text).to_code_point)
        if converted and matches(converted):
            notes[CONVERTED] += 1
            start, end = converted
    start, end = values.extent(start, end, text, "a span")
    require_quoted(text, start, end, quoted)
    return start, end


def _edge_tokens(span: JsonRow, tokens: list[Any]) -> tuple[JsonRow, JsonRow] | None:
    first, last = span.get("token_start"), span.get("token_end")  # both inclusive
    if type(first) is not int or type(last) is not int or not 0 <= first <= last < len(tokens):
        return None
    edges = tokens[first], tokens[last]
    return edges if all(isinstance(token, dict) for token in edges) else None
