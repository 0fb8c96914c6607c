"""Labelled stretches of the text, which may nest, overlap or be none at all."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from django.http import QueryDict
from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.agreement.measures.scoring import SpanScoring
from apps.core import spans
from apps.core.errors import Refused
from apps.core.spans import Span
from apps.core.wording import counted
from apps.formats.records import Answer
from apps.formats.shapes import BUILT_IN
from apps.questions.kinds.kind import Dispute, Shown, Unit, Unreadable
from apps.questions.kinds.labelled import DIGITS, LabelledKind
from apps.questions.kinds.reply_schema import strict_object
from apps.questions.kinds.spans.comparison import compare_spans
from apps.questions.kinds.spans.drawing import draw_spans
from apps.questions.kinds.spans.quoting import Quotation, align, quote
from apps.questions.label_set import LabelSet

_QUOTE_FIELDS = ("text", "quote", "quotation")  # the first is the one asked for


class Spans(LabelledKind):
    noun = "span"
    schema = {
        "type": "array",
        "items": {
            "type": "object",
            "properties": {
                "start": {"type": "integer", "minimum": 0, "description": "In code points"},
                "end": {"type": "integer", "minimum": 1, "description": "Exclusive"},
                "label": {"type": "string"},
            },
            "required": ["start", "end", "label"],
            "additionalProperties": False,
        },
    }
    shape = BUILT_IN["spans"]
    label_path = ("*", "label")
    is_single = False
    marks_text = True
    templates = "kinds/spans"
    stylesheets = ("spans.css",)
    desk_scripts = ("js/spans/labelling.js",)
    ruling_scripts = ("js/spans/adjudicating.js",)
    label_keys = DIGITS  # the editor has other uses for letters

    def clean(self, value: Any, text: str, labels: LabelSet) -> list[dict[str, Any]]:
        cleaned = set()
        for span in value if isinstance(value, list) else [None]:
            fields = span if isinstance(span, dict) else {}
            start, end, label = (fields.get(name) for name in Span._fields)
            if type(start) is not int or type(end) is not int or not isinstance(label, str):
                raise Refused("Each span needs a whole-number start and end, and a label.")
            if not 0 <= start < end <= len(text):
                raise Refused(f"The span {start} to {end} does not lie within the text's {len(text):,} characters.")
            if extra := fields.keys() - set(Span._fields):
                raise Refused(f"A span has only a start, an end and a label, so “{min(extra)[:40]}” cannot be stored.")
            cleaned.add(Span(start, end, labels.resolve(label)))
        return spans.as_json(cleaned)

    def units(self, answer: Answer) -> set[Unit]:
        return {(span["label"], (span["start"], span["end"])) for span in answer[self.key]}

    def renamed(self, answer: Answer, names: Mapping[str, str]) -> Answer:
        # A dict drops the duplicate that a merge makes of two spans with the same offsets.
        found = {Span(s["start"], s["end"], names.get(s["label"], s["label"])): s for s in answer[self.key]}
        return {**answer, self.key: [{**found[span], "label": span.label} for span in sorted(found)]}

    def without(self, answer: Answer, labels: Collection[str]) -> Answer:
        return {**answer, self.key: [span for span in answer[self.key] if span["label"] not in labels]}

    def reply_advice(self) -> str:
        return (
            "List the spans in the order of the text, every occurrence separately, or give an empty list if there are "
            'none. Copy each span\'s "text" exactly. Where the same words occur more than once, copy the few words '
            'that come just before this occurrence into "before"; otherwise leave it empty.'
        )

    def reply_schema(self, shown: Shown) -> dict[str, Any]:
        """Quotations, since a model cannot count characters."""
        label = {"type": "string", "enum": self.question.label_names}
        fields: dict[str, Any] = {"text": {"type": "string"}, "label": label, "before": {"type": "string"}}
        return {"type": "array", "items": strict_object(fields)}

    def reply_tokens(self, shown: Shown) -> int:
        return 200 + min(2 * len(shown.text.encode()), 3500)

    def to_reply(self, value: Any, shown: Shown) -> list[dict[str, str]]:
        return [
            {"text": each.text, "label": each.label, "before": each.before}
            for each in quote(spans.from_json(value), shown)
        ]

    def from_reply(self, value: Any, shown: Shown, labels: LabelSet) -> list[dict[str, Any]]:
        quotations = []
        for span in value if isinstance(value, list) else [None]:
            fields = span if isinstance(span, dict) else {}
            quoted = {fields[name] for name in _QUOTE_FIELDS if isinstance(fields.get(name), str)}
            if len(quoted) != 1:
                raise Unreadable("The reply's spans are not a list of quotations.")
            label, before, start = fields.get("label"), fields.get("before"), fields.get("start")
            quotations.append(
                Quotation(
                    quoted.pop(),
                    self.label_in_reply(label, labels),
                    before if isinstance(before, str) else "",
                    start if type(start) is int else None,
                )
            )
        return spans.as_json(align(quotations, shown))

    def scoring(self) -> SpanScoring:
        return SpanScoring(self.key)

    def describe(self, answer: Answer, text: str) -> str:
        quoted = (f"{text[span.start : span.end]} ({span.label})" for span in spans.from_json(answer[self.key]))
        return ", ".join(quoted) or "no spans"

    def describe_briefly(self, answer: Answer) -> str:
        return counted(len(answer[self.key]), "span") if answer[self.key] else "no spans"

    def draw(self, answer: Answer, text: str, *, up_to: int | None = None) -> SafeString:
        if not answer[self.key]:
            return self.chips(answer)
        last = len(text) if up_to is None else up_to
        for span in sorted(spans.from_json(answer[self.key])):
            if span.start < last:  # never cut inside a span
                last = max(last, span.end)
        marked, cut = draw_spans(text[:last], answer[self.key], self.question.hues), "…" if last < len(text) else ""
        classes = "excerpt" if up_to else "excerpt whole"
        return format_html('<span class="{}" dir="auto">{}{}</span>', classes, marked, cut)

    def from_form(self, form: QueryDict) -> Answer:
        try:
            return {self.key: json.loads(form.get(self.field, ""))}
        except (ValueError, RecursionError):
            # Refused by `clean`, and only if the answer is used: discarding an item needs none.
            return {self.key: None}

    def ruling_context(self, dispute: Dispute) -> dict[str, Any]:
        given = {letter: spans.from_json(answer[self.key]) for letter, answer in dispute.given.items()}
        comparison = compare_spans(dispute.text, given, dispute.final[self.key] if dispute.final else None)
        if dispute.draft:
            comparison["editor"]["draft"] = {
                "spans": dispute.draft[self.key],
                "decided": dispute.decided,
                "isOutdated": dispute.is_draft_outdated,
            }
        return {"comparison": comparison}
