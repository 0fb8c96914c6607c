"""Turns a preview or re-tagging job's result into excerpts to show, grouped by what the change did."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from apps.core.extents import overlapping
from apps.core.spans import Span, from_json
from apps.corpus.models import Item
from apps.gazetteer import effects, inbox
from apps.gazetteer.matching import NEVER, Matcher, Pattern, name_key
from apps.projects.models import Project

JsonSpans = list[dict[str, Any]]
_AROUND = 140
_SHOWN = ("mode", "label", "context", "by_person")  # of a match


@dataclass(frozen=True)
class Excerpt:
    """The stretch of a text around the name, with offsets to match."""

    item: Item | None
    pasted: str | None
    text: str
    before: JsonSpans | None
    after: JsonSpans
    expected: JsonSpans | None
    evidence: list[dict[str, Any]]
    is_answered: bool  # judged against people's answer, which shows even where it equals the tagger's

    def gives(self, name: str, label: str) -> bool:
        return any((name_key(row["name"]), row["label"]) == (name_key(name), label) for row in self.evidence)


def evidence(text: str, spans: JsonSpans, matches: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """For each predicted span the entries that overlap it, then the entries that led to no span. No row is repeated."""

    def row(place: dict[str, Any], label: str, found: list[dict[str, Any]]) -> dict[str, Any]:
        entries = [{"name": text[m["start"] : m["end"]], **{key: m[key] for key in _SHOWN}} for m in found]
        return {"name": text[place["start"] : place["end"]], "label": label, "entries": entries}

    on_span: list[list[dict[str, Any]]] = [[] for _ in spans]
    pairs = sorted(overlapping(*([(each["start"], each["end"]) for each in side] for side in (spans, matches))))
    for span_at, match_at in pairs:
        on_span[span_at].append(matches[match_at])
    rows = [row(span, span["label"], found) for span, found in zip(spans, on_span, strict=True)]
    used = {match_at for _, match_at in pairs}
    unused = (match for at, match in enumerate(matches) if at not in used)
    rows += [row(match, "", [match]) for match in unused if match["by_person"] or match["mode"] == NEVER]
    return list({repr(each): each for each in rows}.values())


def excerpts(project: Project, result: dict[str, Any], *, blind: bool) -> dict[str, list[Excerpt]]:
    """By effect. Each row of the result is about an item, or else about a pasted text.

    Someone who is `blind` gets only finals: any other item may yet be served to them, or be theirs to revise.
    """
    items = Item.objects.filter(project=project).in_bulk([row["item"] for row in result["rows"] if row["item"]])
    answers = inbox.human_answers(project, list(items), blind=blind)
    matcher = Matcher(Pattern(key, "") for key in result["keys"])
    grouped: dict[str, list[Excerpt]] = defaultdict(list)
    for row in result["rows"]:
        item = items.get(row["item"])
        is_gone = row["item"] and item is None
        if is_gone or (blind and item and item.state != Item.State.FINAL):
            continue
        text = item.text if item else row["text"]
        expected = answers[item.pk][project.question.key] if item and item.pk in answers else None
        places, after = [match.span for match in matcher.find(text)], set(from_json(row["after"]))
        before = after if row["before"] is None else set(from_json(row["before"]))
        effect = effects.effect(before, after, None if expected is None else set(from_json(expected)), places)
        grouped[effect].append(_cut(item, text, row, expected, [*before ^ after] or places))
    return grouped


def _cut(item: Item | None, text: str, row: dict[str, Any], expected: JsonSpans | None, focus: list[Span]) -> Excerpt:
    first = max(0, min((span.start for span in focus), default=0) - _AROUND)
    last = max((span.end for span in focus), default=len(text)) + _AROUND
    lead = "…" if first else ""

    def moved(spans: JsonSpans) -> JsonSpans:
        shift = len(lead) - first
        inside = (span for span in spans if first <= span["start"] and span["end"] <= last)
        return [{**span, "start": span["start"] + shift, "end": span["end"] + shift} for span in inside]

    shown = lead + text[first:last] + ("…" if last < len(text) else "")
    after = moved(row["after"])
    return Excerpt(
        item=item,
        pasted=row["text"],
        text=shown,
        before=None if row["before"] in (None, row["after"]) else moved(row["before"]),
        after=after,
        expected=None if expected in (None, row["after"]) else moved(expected or []),
        evidence=evidence(shown, after, moved(row["matches"])),
        is_answered=expected is not None,
    )
