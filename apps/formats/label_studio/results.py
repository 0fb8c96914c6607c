"""Label Studio's results as answers. Each question of a config has a `from_name`, and `controls` reads several."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from apps.core.spans import Span
from apps.formats import values
from apps.formats.answers import of_labels, of_spans
from apps.formats.label_studio.regions import locate
from apps.formats.layers import which_question
from apps.formats.objects import JsonRow, key_named, only_objects
from apps.formats.records import Answer, FormatError, tally
from apps.formats.values import listed, shown

_CHOICES = ("choices", "taxonomy", "rating", "number")
_ASKS = {"label": "one choice", "labels": "choices", "spans": "spans", None: "answers that no project can hold"}


def was_skipped(annotation: JsonRow) -> bool:
    return annotation.get("was_cancelled") is True or annotation.get("skipped") is True


def results_of(task: JsonRow, part: str) -> Iterator[JsonRow]:
    for each in only_objects(task.get(part)):
        if not was_skipped(each):
            yield from only_objects(each.get("result"))


def name_of(result: JsonRow) -> str:
    return str(result.get("from_name") or "")


def kind_of(value: Any) -> str | None:
    """The kind of answer that a result's value is, if any."""
    if not isinstance(value, dict):
        return None
    if "start" in value:
        # Not every "start" is in a text: audio has seconds, HTML a path, and a choice may be about one region.
        in_text = "startOffset" not in value and "channel" not in value
        return "spans" if in_text and ("labels" in value or "taxonomy" in value) else None
    if "x" in value or (key := next((key for key in _CHOICES if key in value), None)) is None:
        return None
    return "labels" if isinstance(value[key], list) and len(value[key]) > 1 else "label"


def holds(given: Any, kind: str) -> bool:
    """Whether these values, or this one, are a TextArea's ("text") or a Ranker's ("ranking")."""
    key, shape = ("text", list) if kind == "text" else ("ranker", dict)
    found = only_objects(given if isinstance(given, list) else [given])
    return any(isinstance(each.get(key), shape) and "start" not in each for each in found)


def plain_value(given: Any, kind: str) -> Any:
    """A TextArea's text, with each submission on a line, or a Ranker's ids."""
    found = only_objects(given if isinstance(given, list) else [given])
    if kind == "text":  # JSON-MIN does not tell a text from a choice
        lines = (it for each in found for it in values.array(each.get("text", each.get("choices")), "a text"))
        return "\n".join(values.string(line, "a text") for line in lines).strip() or None
    lists = [ids for each in found for ids in values.mapping(each.get("ranker"), "a ranking").values()]
    if len(lists) != 1:
        raise values.RowError(
            "a Ranker sorts into buckets, which is no ranking; leave it out with --column NAME=ignored"
        )
    return [values.name(each, "an id in the ranking") for each in values.array(lists[0], "a ranking")]


def labels_in(value: Any) -> list[str]:
    """For looking ahead. Reading the result reports what is wrong with it."""
    with suppress(values.RowError):
        return _labels(values.mapping(value, "a value"), (*_CHOICES, "labels"))
    return []


def choose_question(sample: list[JsonRow], answer_key: str, layer: str | None) -> "ResultReader":
    answered, predicted = _kinds(sample, "annotations"), _kinds(sample, "predictions")
    if layer:
        if (name := key_named(layer, predicted | answered)) is None:
            there = listed(predicted | answered) or "none"
            raise FormatError(f"The file answers no question {shown(layer)}, which --layer names. It has {there}.")
        kinds = {name: (predicted | answered)[name]}
    else:
        kinds = answered if any(answered.values()) else predicted | answered
    exact = [name for name, kind in kinds.items() if kind == answer_key]
    near = [name for name, kind in kinds.items() if {kind, answer_key} == {"label", "labels"}]
    if len(fitting := exact or near) > 1:
        raise which_question(fitting)
    if fitting:
        return ResultReader(fitting[0], answer_key)
    if layer or any(answered.values()):
        held = ", ".join(f"{shown(name)} has {_ASKS[kind]}" for name, kind in list(kinds.items())[:10])
        raise FormatError(
            f"This project asks for {_ASKS[answer_key]}, but in the file {held}. "
            "Import it into a project with that task, or name another question with --layer."
        )
    return ResultReader(None, answer_key, was_asked=not answered)


def _kinds(sample: list[JsonRow], part: str) -> dict[str, str | None]:
    kinds: dict[str, str | None] = {}
    for task in sample:
        for result in results_of(task, part):
            if result.get("type") != "relation" and kinds.get(name_of(result)) in (None, "label"):
                kinds[name_of(result)] = kind_of(result.get("value")) or kinds.get(name_of(result))
    return kinds


@dataclass(frozen=True)
class ResultReader:
    name: str | None  # the from_name to import
    answer_key: str
    was_asked: bool = True  # if not, an empty result is no answer, where otherwise it means "none"

    def answer(
        self, result: Any, text: str, notes: Counter[str], empty: Collection[str] | None = None
    ) -> Answer | None:
        """`empty` matters only among several questions."""
        given = []
        for each in values.array(result, "a result"):
            if values.mapping(each, "a result").get("type") == "relation":
                notes["relations not kept"] += 1
            elif name_of(each) != self.name:
                notes[f"answers to the question {shown(name_of(each))} not kept"] += 1
            else:
                given.append(values.mapping(each.get("value"), "a result's value"))
                if each.get("meta"):
                    notes["notes on regions not kept"] += 1
        if not self.was_asked:
            return None
        if self.answer_key == "spans":
            return of_spans(_spans(given, text, notes))
        return of_labels([label for value in given for label in _labels(value, _CHOICES)], self.answer_key)


def _spans(regions: list[JsonRow], text: str, notes: Counter[str]) -> list[Span]:
    labelled = [(region, labels) for region in regions if (labels := _labels(region, ("labels", "taxonomy")))]
    tally(notes, "spans with no label not kept", len(regions) - len(labelled))
    extents = locate([region for region, _ in labelled], text, notes)
    return [Span(*extent, label) for extent, (_, labels) in zip(extents, labelled, strict=True) for label in labels]


def _labels(value: JsonRow, keys: tuple[str, ...]) -> list[str]:
    given: Any = next((value[key] for key in keys if value.get(key) is not None), [])
    return [_label(each) for each in (given if isinstance(given, list) else [given])]


def _label(given: Any) -> str:
    if isinstance(given, list) and given:  # a path through a taxonomy or nested choices
        return " / ".join(values.name(step, "a label") for step in given)
    return values.name(str(given).removesuffix(".0") if isinstance(given, float) else given, "a label")
