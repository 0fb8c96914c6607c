"""Labels on a page: their colours and keys, and those of an answer."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.formats.records import Answer
from apps.projects.models import Project
from apps.questions.answers import labels_in
from apps.questions.models import Label

register = template.Library()
register.filter(labels_in)

_DIGITS = "1234567890"
# The letters left out belong to the labelling and adjudication pages' own actions.
_KEYS = _DIGITS + "qwtyiohjklzxb"
_COLOURS = 8


@register.filter
def colour(label: Label) -> str:
    return "hue-none" if label.set_apart else f"hue-{label.position % _COLOURS}"


def _keys(project: Project) -> tuple[str, bool]:
    """The labels' keys by position, and whether they run out. The span editor has other uses for letters."""
    keys = _DIGITS if project.question.kind.key == "spans" else _KEYS
    # From the end, where a long list tells at once.
    run_out = any(
        label.position >= len(keys) and not label.is_retired for label in reversed(project.question.label_list)
    )
    # Beside a finder no letter is a label's key: a name typed outside it would answer one item after another.
    return _DIGITS if run_out else keys, run_out


@register.filter
def hotkey(label: Label, project: Project) -> str:
    return _keys(project)[0][label.position : label.position + 1]


@dataclass(frozen=True)
class Palette:
    labels: list[tuple[Label, str, str]]  # each with its colour and its key, if it has one
    is_dense: bool
    has_finder: bool


@register.simple_tag
def palette(project: Project, *leading: Collection[str] | None, kept: Collection[str] = ()) -> Palette:
    """The labels on offer. Where the keys run out they are found by typing, and those named in `leading` come first.

    `kept` has the labels of the answer that stands, which are offered even if they are retired.
    """
    offered = [label for label in project.question.label_list if not label.is_retired or label.name in kept]
    keys, has_finder = _keys(project)
    if has_finder:
        first = {name for names in leading if names for name in names}
        offered.sort(key=lambda label: label.name not in first)
    labels = [(label, colour(label), keys[label.position : label.position + 1]) for label in offered]
    return Palette(labels, is_dense=has_finder or len(offered) > len(_DIGITS), has_finder=has_finder)


@lru_cache(maxsize=10_000)
def _control(template_name: str, **context: Any) -> str:
    """Nearly every label's control is the same on each item, and a template is slow to draw a thousand."""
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
            "corpus/answers/_choice.html",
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
        _control("corpus/editor/_label.html", name=label.name, description=label.description, hue=hue, key=key)
        for label, hue, key in offered.labels
    )
    return SafeString("".join(buttons))


@register.simple_tag
def retired_among(project: Project, names: Collection[str] | None) -> list[str]:
    return [label.name for label in project.question.label_list if label.is_retired and label.name in (names or ())]


@register.filter
def chips(answer: Answer, project: Project) -> SafeString:
    names = set(labels_in(answer, project))
    if not names:
        return format_html('<span class="chip hue-none">{}</span>', f"no {project.question.kind.key}")
    shown = ((colour(label), label.name) for label in project.question.label_list if label.name in names)
    return format_html_join(" ", '<span class="chip {}" dir="auto">{}</span>', shown)
