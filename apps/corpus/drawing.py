"""An item as `corpus/_parts.html` draws it: as turns, as candidates under their prompts, or as sections."""

from dataclasses import dataclass
from itertools import groupby
from typing import Any

from django.utils.html import format_html
from django.utils.safestring import SafeString

from apps.core import candidates, markdown
from apps.core.candidates import Part
from apps.corpus.arrangement import Arrangement, as_stored
from apps.projects.models import Layout, Markdown, Project

_LONGEST_RENDERED = 50_000  # characters in an item; parsing more would hold up the page


@dataclass(frozen=True)
class Block:
    """One part on the page."""

    title: str
    source: SafeString
    rendered: SafeString | None
    hue: str = ""  # only a candidate has one
    is_judged: bool = False


@dataclass(frozen=True)
class Drawing:
    layout: str
    rows: list[list[Block]]  # the candidates of one round share a row
    is_rendered: bool


def marked_text(text: str, start: int, end: int) -> SafeString:
    if start >= end:
        return format_html("{}", text)
    return format_html("{}<mark>{}</mark>{}", text[:start], text[start:end], text[end:])


def draw(project: Project, item: Any, shown: Arrangement | None = None) -> Drawing | None:
    """None for a plain text. `item` may be a file's record."""
    if not item.text or not (item.parts or project.markdown == Markdown.ALWAYS):
        return None
    shown = as_stored(project, item) if shown is None else shown
    layout = layout_of(project, item, shown)
    is_wanted = project.markdown == Markdown.ALWAYS or (project.markdown == Markdown.CANDIDATES and bool(shown))
    # A mention is marked on the source.
    is_rendered = is_wanted and not item.mention and len(item.text) <= _LONGEST_RENDERED
    if not item.parts and not is_rendered:
        return None
    parts = item.parts or [{"id": "", "speaker": "", "start": 0, "end": len(item.text)}]
    named, hues = titles(project, item, shown), _hues(shown)
    places = {part["id"]: place for place, each in enumerate(shown.candidates) for part in each.parts}
    start, end = item.mention or (0, 0)
    judged = judged_part(item) if layout == Layout.TURNS else None

    def block(part: Part) -> Block:
        text, at = item.text[part["start"] : part["end"]], part["start"]
        return Block(
            named.get(part["id"], ""),
            marked_text(text, max(0, start - at), min(len(text), end - at)),
            markdown.render_item(text) if is_rendered and text.strip() else None,
            hues[places[part["id"]]] if part["id"] in places else "",
            is_judged=part is judged,
        )

    rows = []
    for is_round, run in groupby(parts, lambda part: part["id"] in places):
        if is_round:
            rows.append([block(part) for part in sorted(run, key=lambda part: places[part["id"]])])
        else:
            rows += [[block(part)] for part in run]
    return Drawing(layout, rows, is_rendered)


def judged_part(item: Any) -> Part:
    """Of a conversation: the turn with the mention, or else the last."""
    start, end = item.mention or (0, 0)
    return next((part for part in item.parts if start < end and part["start"] <= start < part["end"]), item.parts[-1])


def layout_of(project: Project, item: Any, shown: Arrangement) -> str:
    if shown:
        return Layout.CANDIDATES
    if project.parts_layout == Layout.SECTIONS or len(item.parts or ()) < 2:
        return Layout.SECTIONS
    is_spoken = project.parts_layout == Layout.TURNS or any(part["speaker"] for part in item.parts)
    return Layout.TURNS if is_spoken else Layout.SECTIONS


def titles(project: Project, item: Any, shown: Arrangement | None = None) -> dict[str, str]:
    """By part id."""
    shown = as_stored(project, item) if shown is None else shown
    by_name = {each.name: title for title, each in shown.titled}
    # By speaker too, since a candidate may also speak outside the rounds.
    found = {part["id"]: by_name.get(part["speaker"], part["speaker"] or part["id"]) for part in item.parts or ()}
    return found | {part["id"]: title for title, each in shown.titled for part in each.parts}


def _hues(shown: Arrangement) -> list[str]:
    """Each candidate has the colour of the label that names it."""
    for question in shown.project.question_list if shown else ():
        for family in shown.families(question):
            hues = question.hues
            names = [name for name in hues if name in family.labels] if shown.is_blind else family.labels
            return [hues[name] for name in names]
    return [f"hue-{place % 8}" for place in range(len(shown.candidates))]


def telling_part(parts: list[Part]) -> Part:
    """The one that stands for the item in a list: the first prompt of candidates, or a conversation's last turn."""
    said = [part for part in parts if part["start"] < part["end"]] or parts
    rivals = [part for each in candidates.find(parts) or _possible_candidates(parts) for part in each.parts]
    if rivals or not said[-1]["speaker"]:
        first = next((part for part in said if part["speaker"] != "system"), said[0])
        # Always quoting the first candidate would tell a reader which of the untitled responses that is.
        return max(rivals, key=lambda part: part["end"] - part["start"]) if first in rivals else first
    return said[-1]


def _possible_candidates(parts: list[Part]) -> list[candidates.Candidate]:
    """Without the project's labels to go by. They end the item, and have one speaker or one each, unlike turns."""
    found = candidates.find(parts, expected=True)
    speakers = {each.parts[-1]["speaker"] for each in found}
    return found if found and found[-1].parts[-1] is parts[-1] and len(speakers) in (1, len(found)) else []
