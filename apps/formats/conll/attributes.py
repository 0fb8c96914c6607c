"""Entities among a token's attributes, as in CoNLL-U's last column: SpaceAfter=No|name=B-PER."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from apps.core.spans import Span
from apps.formats.conll.tags import OUTSIDE, UNTYPED, is_typed, split_cell

# The next attribute begins at a bar, but a bar may also join several tags.
_ATTRIBUTE = re.compile(r"(?:^|\|)([\w:.-]+)=(.*?)(?=\|[\w:.-]+=|$)")
_ENTITY_KEYS = {"ne", "ner", "nertag", "ner_tag", "ent_type"}  # under which a label may lack its B-
BRACKETS = "Entity"  # the key of CorefUD's mentions
_NUMBERED = re.compile(r"[^\W\d]\w*_\d+(?:-\w+_\d+)*")
_BRACKET = re.compile(r"\(([^()]+)(\)?)|([^()]+)\)")


def value_of(cell: str, key: str) -> str:
    found = next((value for name, value in _ATTRIBUTE.findall(cell) if name == key), "") if key in cell else ""
    return OUTSIDE if found in ("", "_") else found


def without_attributes(cell: str) -> str:
    """The tag of a cell such as B-PER|SpaceAfter=No."""
    return "|".join(part for part in cell.split("|") if "=" not in part) or "_"


def values_with_entities(column: Iterable[str]) -> dict[str, set[str]]:
    """By their key, in the order of the file."""
    found = defaultdict(set)
    for cell in dict.fromkeys(column):
        for key, value in _ATTRIBUTE.findall(cell) if "=" in cell else ():
            found[key].add(value)
    return {key: values for key, values in found.items() if _holds_entities(key, values)}


def _holds_entities(key: str, values: set[str]) -> bool:
    if key.casefold() in _ENTITY_KEYS or are_brackets(key, values):
        return True
    inside = values - {OUTSIDE, "_"}
    typed = sum(is_typed(split_cell(value)[0]) for value in inside)
    return typed * 2 > len(inside) or (OUTSIDE in values and key.casefold() in ("name", "entity"))


def are_brackets(key: str, values: Iterable[str]) -> bool:
    return key == BRACKETS and any(value.startswith("(") for value in values)


def are_numbered(values: Iterable[str]) -> bool:
    """NameTag gives each entity a number, and joins nested ones with a hyphen, as in NE=P_1-pf_2."""
    inside = [value for value in values if value != OUTSIDE]
    return bool(inside) and all(map(_NUMBERED.fullmatch, inside))


def numbered_runs(values: Iterable[tuple[int, int, str]]) -> list[Span]:
    """Each value comes with the run of tokens that it stands on."""
    runs: dict[str, Span] = {}
    for start, end, value in values:
        for entity in value.split("-") if value != OUTSIDE and start < end else ():
            runs[entity] = Span(
                runs[entity].start if entity in runs else start, end, entity.rpartition("_")[0] or entity
            )
    return list(runs.values())


@dataclass(frozen=True)
class Brackets:
    """CorefUD opens a mention with (e1-person-1 and closes it with e1)."""

    fields: Sequence[str] = ("eid", "etype")  # as the comment global.Entity names them

    def runs(self, values: Iterable[tuple[int, int, str]], notes: Counter[str]) -> list[Span]:
        """Each value comes with the run of tokens that it stands on, which is empty for a word that is only implied."""
        runs, opened = [], defaultdict[str, list[tuple[int, str]]](list)
        for start, end, value in values:
            for opening, closes, closing in _BRACKET.findall(value):
                name = self._field(opening or closing, "eid", "GRP") or opening or closing
                if opening:
                    label = self._field(opening, "etype", "entity") or UNTYPED
                    # Older files have no comment to name the fields, and begin with the label, as in (person-1.
                    opened[name].append((start, name if label.isdecimal() and not name.isdecimal() else label))
                if (closes or closing) and opened[name]:
                    first, label = opened[name].pop()
                    runs.append(Span(first, end, label))
        kept = [run for run in runs if run.start < run.end]
        notes.update(["mentions read without their chains and attributes"] * len(kept))
        lost = len(runs) - len(kept) + sum(map(len, opened.values()))
        notes.update(["mentions left out, having no word or no end in their sentence"] * lost)
        return list(dict.fromkeys(kept))

    def _field(self, bracket: str, *names: str) -> str:
        return next((value for name, value in zip(self.fields, bracket.split("-"), strict=False) if name in names), "")
