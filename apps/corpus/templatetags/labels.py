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


def _keys(project: Project) -> tuple[str, bool]:
    """The labels' keys by position, and whether they run out. The span editor has other uses for letters."""
    keys = _DIGITS if kind_of(project).key == "spans" else _KEYS
    run_out = any(label.position >= len(keys) for label in project.offered_labels)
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
def palette(project: Project, *leading: Collection[str] | None) -> Palette:
    """The labels on offer. Where the keys run out they are found by typing, and those named in `leading` come first."""
    offered, (keys, has_finder) = project.offered_labels, _keys(project)
    if has_finder:
        offered.sort(key=lambda label: not any(label.name in names for names in leading if names))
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
