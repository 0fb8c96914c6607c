"""Answers on a page, and the controls that give them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from django import template
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.formats.records import Answer
from apps.questions import answers
from apps.questions.kinds.kind import Kind
from apps.questions.kinds.labelled import DIGITS
from apps.questions.kinds.spans.drawing import Drawn, draw_spans
from apps.questions.label_set import scale_order
from apps.questions.models import Label, Question, Scale

if TYPE_CHECKING:
    from apps.projects.models import Project

register = template.Library()
register.filter(answers.labels_in)

_EXCERPT = 180  # characters
_SCALE_KEYS = DIGITS + "q"  # a longer scale is drawn as other labels are


def _drawn(answer: Answer, project: "Project", draw: Callable[[Kind, Answer], SafeString]) -> SafeString:
    """The value of the question in focus or, under their keys, those of all."""
    answer = answers.current(answer, project)
    values = [(question.key, draw(question.kind, answer)) for question in answers.answered(answer, project)]
    if not values:
        return format_html('<span class="chip hue-none">{}</span>', answers.NO_VALUE)
    if project.focus or not project.has_several_questions:
        return values[0][1]
    each = format_html_join("", '<span class="value"><span class="value-key">{}</span> {}</span> ', values)
    return format_html('<span class="values">{}</span>', each)


@register.filter
def chips(answer: Answer, project: "Project") -> SafeString:
    """The answer alone."""
    return _drawn(answer, project, lambda kind, answer: kind.chips(answer))


@register.simple_tag
def answer_on(item: Any, answer: Answer, project: "Project") -> SafeString:
    """The answer, within the text of an item or a record if its kind marks that."""
    return _drawn(answer, project, lambda kind, answer: kind.draw(answer, item.text))


@register.simple_tag
def answer_excerpt(item: Any, answer: Answer, project: "Project") -> SafeString:
    """As `answer_on`, but short enough for a list."""
    return _drawn(answer, project, lambda kind, answer: kind.draw(answer, item.text, up_to=_EXCERPT))


@register.simple_tag
def answer_marks(answer: Answer | None, project: "Project") -> bool:
    """Whether `answer_on` would show the item's text."""
    kinds = [question.kind for question in answers.answered(answer or {}, project)]
    return any(kind.marks_text and kind.units(answer or {}) for kind in kinds)


@register.simple_tag
def spanned(text: str, spans: Sequence[Drawn] | None, project: "Project") -> SafeString:
    """The text with these spans drawn in."""
    question = project.question
    current = [{**span, "label": question.current_names.get(span["label"], span["label"])} for span in spans or []]
    return draw_spans(text, current, question.hues)


@register.filter
def value_for(answer: Answer | None, question: Question) -> Any:
    return answer.get(question.key) if answer else None


@register.simple_tag
def value_chips(answer: Answer, question: Question) -> SafeString:
    """Of an answer that has the current label names."""
    return question.kind.chips(answer)


@register.simple_tag
def answer_field(question: Question, answer: Answer | None, among_others: bool = False) -> SafeString:
    is_alone = not (among_others or question.project.has_several_questions)
    attributes = {"aria-label": question.prompt, "autocomplete": "off", "dir": "auto", "required": is_alone}
    # A covered text is shown by a key, which the field would take for typing.
    attributes["autofocus"] = is_alone and not question.project.is_harmful
    return question.kind.widget.render(question.kind.field, value_for(answer, question), attributes)


def _keys(question: Question) -> tuple[str, bool]:
    """The labels' keys by position, and whether they run out."""
    keys = question.kind.label_keys
    # Search from the end, where a long list has its labels without a key.
    run_out = any(label.position >= len(keys) and not label.is_retired for label in reversed(question.label_list))
    # With a search field, only digits are keys: a name typed outside the field would else answer item after item.
    return DIGITS if run_out else keys, run_out


@dataclass(frozen=True)
class Palette:
    labels: list[tuple[Label, str, str]]  # each with its colour and its key, if it has one
    is_dense: bool
    has_finder: bool
    is_scale: bool = False  # drawn in a row, from the lowest to the highest
    ends: Sequence[tuple[str, str]] = ()  # of a scale: its lowest and its highest label, each with what it means


def _scale(question: Question, offered: list[Label]) -> Palette | None:
    """A project's only question is drawn as a scale only if its ends are named."""
    is_wanted = question.scale != Scale.NOMINAL and (question.ends or question.project.has_several_questions)
    if not (is_wanted and 2 <= len(question.label_list) <= len(_SCALE_KEYS) and offered):
        return None
    if (order := scale_order(question)) is None:
        return None
    keys = dict(zip(order, _SCALE_KEYS, strict=False))
    # On a scale from 0, a key that went by the position would give the answer beside the one that it names.
    if set(order) <= {*DIGITS, "10"}:
        keys = {name: name for name in order} | {"10": "t" if "0" in order else "0"}
    row = sorted(offered, key=lambda label: order.index(label.name))
    labels = [(label, label.hue, keys[label.name]) for label in row]
    return Palette(labels, is_dense=False, has_finder=False, is_scale=True, ends=_ends(question))


def _ends(question: Question) -> list[tuple[str, str]]:
    order = scale_order(question) if question.ends else None
    return list(zip((order[0], order[-1]), question.ends, strict=True)) if order else []


@register.simple_tag
def palette(question: Question, *leading: Collection[str] | None, kept: Collection[str] = ()) -> Palette:
    """The labels on offer. Where the keys run out they are found by typing, and those named in `leading` come first.

    `kept` has the labels of the saved answer, which are offered even if they are retired.
    """
    offered = [label for label in question.label_list if not label.is_retired or label.name in kept]
    if scale := _scale(question, offered):
        return scale
    keys, has_finder = _keys(question)
    if has_finder:
        first = {name for names in leading if names for name in names}
        offered.sort(key=lambda label: label.name not in first)
    labels = [(label, label.hue, keys[label.position : label.position + 1]) for label in offered]
    return Palette(
        labels, is_dense=has_finder or len(offered) > len(DIGITS), has_finder=has_finder, ends=_ends(question)
    )


@lru_cache(maxsize=10_000)
def _control(template_name: str, **context: Any) -> str:
    """Cached: a label's control is nearly always the same, and rendering a thousand for each item would be slow."""
    return render_to_string(template_name, context).strip()


@register.simple_tag
def choices(
    offered: Palette,
    control: str,
    field: str,
    chosen: Collection[str] | None,
    suggested: Collection[str] | None,
    score: str,
    votes: Mapping[str, Sequence[str]] | None,
) -> SafeString:
    """A control for each label. `score` is the suggestion's, and `votes` has the letters of those who gave a label."""
    chosen, suggested, votes = set(chosen or ()), set(suggested or ()), votes or {}
    suggestion_takes_enter = offered.has_finder and control == "submit" and not chosen
    controls = (
        _control(
            "kinds/choices/_choice.html",
            control=control,
            field=field,
            name=label.name,
            description=label.description,
            hue=hue,
            key=key,
            is_dense=offered.is_dense,
            is_chosen=label.name in chosen,
            is_suggested=label.name in suggested,
            takes_enter=suggestion_takes_enter and label.name in suggested,
            score=score if label.name in suggested else "",
            letters=tuple(votes.get(label.name, ())),
        )
        for label, hue, key in offered.labels
    )
    return SafeString("\n".join(controls))


@register.simple_tag
def span_labels(offered: Palette) -> SafeString:
    buttons = (
        _control("kinds/spans/_label.html", name=label.name, description=label.description, hue=hue, key=key)
        for label, hue, key in offered.labels
    )
    return SafeString("".join(buttons))


@register.simple_tag
def retired_among(question: Question, names: Collection[str] | None) -> list[str]:
    return [label.name for label in question.label_list if label.is_retired and label.name in (names or ())]
