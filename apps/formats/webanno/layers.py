"""A file's header: its layers, their columns, and which of them gives the spans."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from apps.formats.layers import which
from apps.formats.records import FormatError
from apps.formats.source import Source
from apps.formats.values import folded, listed, shown

FORMAT_LINE = re.compile(r'\s*"?#FORMAT=WebAnno TSV (\d+)', re.IGNORECASE)
LAYER_LINE = re.compile(r"#T_(SP|CH|RL)=(.*)")
SPAN, CHAIN, RELATION = "SP", "CH", "RL"


class TsvLayer(NamedTuple):
    kind: str
    type: str  # such as webanno.custom.Entity
    features: tuple[str, ...]
    column: int  # its first, after the three of the token

    @property
    def name(self) -> str:
        return self.type.rpartition(".")[2]

    @property
    def width(self) -> int:
        return len(self.features) or 1

    @property
    def values(self) -> list[str]:
        """The features that can be a label. A slot takes two columns, and both point to other spans."""
        slots = {at + step for at, name in enumerate(self.features) if name.startswith("ROLE_") for step in (0, 1)}
        return [name for at, name in enumerate(self.features) if at not in slots]


class LabelFeature(NamedTuple):
    """The layer whose spans are imported, and the feature that gives their labels."""

    type: str
    feature: str | None


def read_header(source: Source) -> list[TsvLayer]:
    first = source.head[0]
    version = FORMAT_LINE.match(first.text)
    if not version or version[1] != "3":
        raise FormatError(
            f"line {first.number}: the file does not begin with #FORMAT=WebAnno TSV 3. Export it as WebAnno TSV v3."
        )
    layers: list[TsvLayer] = []
    for line in source.lines(Counter()):
        if found := LAYER_LINE.match(line.text.strip()):
            if line.fault:
                raise FormatError(f"line {line.number}: {line.fault}.")
            name, *features = found[2].split("|")
            column = layers[-1].column + layers[-1].width if layers else 0
            layers.append(TsvLayer(found[1], name, tuple(filter(None, features)), column))
        elif line.text.strip() and line.number != first.number and not line.text.startswith("# "):
            break
    return layers


def choose(layers: Iterable[TsvLayer], asked: str | None) -> LabelFeature | None:
    """`asked` is the value of --layer. None if the file has no layer of spans."""
    offered: dict[str, TsvLayer] = {}
    for layer in layers:
        if layer.kind == SPAN:
            earlier = offered.get(layer.type, layer)
            offered[layer.type] = layer._replace(features=tuple(dict.fromkeys([*earlier.values, *layer.values])))
    candidates = list(offered.values())
    if asked:
        return _asked_for(candidates, asked)
    if len(candidates) > 1:
        entities = [layer for layer in candidates if "entity" in layer.name.lower()]
        if len(entities) != 1:
            raise which("The file has several layers of spans. Which gives the labels?", "layer", _names(candidates))
        candidates = entities
    return _with_feature(candidates[0], list(offered.values())) if candidates else None


def _asked_for(layers: list[TsvLayer], asked: str) -> LabelFeature:
    wanted = folded(asked).replace("_", "")
    found: list[tuple[TsvLayer, str | None]] = [
        (layer, feature)
        for layer in layers
        for feature in (None, *layer.features)
        for name in {layer.name, layer.type}
        if folded(f"{name}.{feature}" if feature else name).replace("_", "") == wanted
    ]
    if len(found) > 1:
        names = (f"{layer.type}.{feature}" if feature else layer.type for layer, feature in found)
        raise which(f"Several layers are called {shown(asked)}. Which gives the labels?", "layer", names)
    if not found:
        there = listed(_names(layers)) or "none"
        raise FormatError(f"--layer {shown(asked)} is not a layer of spans in the file. It has {there}.")
    layer, feature = found[0]
    return LabelFeature(layer.type, feature) if feature else _with_feature(layer, layers)


def _with_feature(layer: TsvLayer, layers: list[TsvLayer]) -> LabelFeature:
    usual = [name for name in layer.features if name.lower() in ("value", "label", "posvalue")] or layer.features
    if len(usual) > 1:
        question = f"The layer {layer.name} has several features. Which gives the labels?"
        raise which(question, "layer", _names_of(layer, layers))
    return LabelFeature(layer.type, usual[0] if usual else None)


def _names(layers: list[TsvLayer]) -> list[str]:
    return [name for layer in layers for name in _names_of(layer, layers)]


def _names_of(layer: TsvLayer, layers: list[TsvLayer]) -> list[str]:
    """A value of --layer for each of its features."""
    name = layer.type if sum(other.name == layer.name for other in layers) > 1 else layer.name
    return [f"{name}.{each}" for each in layer.features] if len(layer.features) > 1 else [name]
