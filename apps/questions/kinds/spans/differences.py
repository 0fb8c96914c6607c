"""Where annotators' spans differ, and in what way."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations

from apps.core.spans import Span

TYPES = ("boundary", "label", "missing")


@dataclass(frozen=True)
class Option:
    """What some annotators gave where they differ from the others."""

    spans: tuple[Span, ...]
    annotators: tuple[str, ...]


@dataclass(frozen=True)
class Difference:
    start: int
    end: int
    types: tuple[str, ...]
    options: tuple[Option, ...]  # each annotator has exactly one

    @property
    def key(self) -> str:
        """Unique in its item, and the same after a label is renamed or another difference goes."""
        extents = _extents(span for option in self.options for span in option.spans)
        return f"{self.start}-{self.end}-{len(extents)}"


def find_differences(answers: Mapping[str, Iterable[Span]]) -> tuple[list[Span], list[Difference]]:
    """The spans that everyone gave, and the rest as differences that can be settled one by one, in text order."""
    given = {annotator: set(spans) for annotator, spans in answers.items()}
    if not given:
        return [], []
    agreed = set.intersection(*given.values())
    disputed = set.union(*given.values()) - agreed
    # Where everyone marked the same words only the label is in question, whatever lies around or inside them.
    shared = set.intersection(*(_extents(spans - agreed) for spans in given.values()))
    relabelled: dict[tuple[int, int], set[Span]] = {extent: set() for extent in shared}
    for span in disputed:
        if span[:2] in shared:
            relabelled[span[:2]].add(span)
    groups = [*relabelled.values(), *_overlapping(span for span in disputed if span[:2] not in shared)]
    differences = [_difference(group, given) for group in groups]
    return sorted(agreed), sorted(differences, key=lambda each: (each.start, -each.end))


def _extents(spans: Iterable[Span]) -> set[tuple[int, int]]:
    return {(span.start, span.end) for span in spans}


def _overlapping(spans: Iterable[Span]) -> Iterator[set[Span]]:
    group: set[Span] = set()
    reach = 0
    for span in sorted(spans):
        if group and span.start >= reach:
            yield group
            group = set()
        group.add(span)
        reach = max(reach, span.end)
    if group:
        yield group


def _difference(group: set[Span], given: Mapping[str, set[Span]]) -> Difference:
    annotators_by_spans: dict[frozenset[Span], list[str]] = {}
    for annotator, spans in given.items():
        annotators_by_spans.setdefault(frozenset(spans & group), []).append(annotator)
    types = {type_ for one, other in combinations(annotators_by_spans, 2) for type_ in _types(one - other, other - one)}
    return Difference(
        start=min(span.start for span in group),
        end=max(span.end for span in group),
        types=tuple(type_ for type_ in TYPES if type_ in types),
        options=tuple(Option(tuple(sorted(spans)), tuple(names)) for spans, names in annotators_by_spans.items()),
    )


def _types(one: frozenset[Span], other: frozenset[Span]) -> Iterator[str]:
    """How two options differ, given the spans that each has and the other lacks."""
    if not one or not other:
        yield "missing"
    elif _extents(one) == _extents(other):
        yield "label"
    else:
        yield "boundary"
        if {span.label for span in one} != {span.label for span in other}:
            yield "label"
