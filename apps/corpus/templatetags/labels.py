"""Labels on a page: their colours and keys, and those of an answer."""

from collections.abc import Collection
from dataclasses import dataclass

from django import template
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from apps.corpus.answers import kind_of
from apps.corpus.renaming import renamed
from apps.formats.records import Answer
from apps.projects.models import Label, Project

register = template.Library()

_DIGITS = "1234567890"
# The letters left out belong to the labelling and adjudication pages' own actions.
_KEYS = _DIGITS + "qwtyiohjklzxb"
_COLOURS = 8


@register.filter
def colour(label: Label) -> str:
    return "hue-none" if label.set_apart else f"hue-{label.position % _COLOURS}"


@register.filter
def hotkey(label: Label) -> str:
    return _KEYS[label.position : label.position + 1]


@dataclass(frozen=True)
class Palette:
    labels: list[tuple[Label, str, str]]  # each with its colour and its key, if it has one
    is_dense: bool
    has_finder: bool


@register.simple_tag
def palette(project: Project, *leading: Collection[str] | None, letters: bool = True) -> Palette:
    """The labels on offer. Where the keys run out they are found by typing, and those named in `leading` come first."""
    offered = project.offered_labels
    has_finder = any(label.position >= len(_KEYS if letters else _DIGITS) for label in offered)
    if has_finder:
        offered.sort(key=lambda label: not any(label.name in names for names in leading if names))
    # Beside a finder no letter is a label's key: a name typed outside it would answer one item after another.
    keys = _DIGITS if has_finder else _KEYS
    labels = [(label, colour(label), keys[label.position : label.position + 1]) for label in offered]
    return Palette(labels, is_dense=has_finder or len(offered) > len(_DIGITS), has_finder=has_finder)


@register.filter
def labels_in(answer: Answer | None, project: Project) -> list[str]:
    return kind_of(project).labels_in(renamed(answer, project.current_names)) if answer else []


@register.filter
def chips(answer: Answer, project: Project) -> SafeString:
    names = labels_in(answer, project)
    if not names:
        return format_html('<span class="chip hue-none">{}</span>', f"no {kind_of(project).key}")
    shown = ((colour(label), label.name) for label in project.label_list if label.name in names)
    return format_html_join(" ", '<span class="chip {}" dir="auto">{}</span>', shown)
