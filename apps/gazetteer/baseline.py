"""What a span tagger should beat: looking names up, with no model."""

from collections import Counter
from collections.abc import Sequence

from apps.corpus.models import Final
from apps.gazetteer.effects import Span, as_set
from apps.gazetteer.lookup import names_in
from apps.gazetteer.matching import Line, Matcher, name_key


def _lines(final: Final) -> set[Line]:
    return {Line(name_key(name), label) for name, label in names_in(final.item.text, final.answer)}


def lookup_f1(finals: Sequence[Final], scored: Sequence[Final]) -> float | None:
    """On each scored final, from the names of all the others: the longest match, with its commonest type."""
    counts = Counter(line for final in finals for line in _lines(final))
    matcher, right, both = Matcher(counts), 0, 0
    for final in scored:
        own = _lines(final)
        support = {match: counts[match.line] - (match.line in own) for match in matcher.find(final.item.text)}
        found: list[Span] = []
        taken: set[int] = set()
        for match in sorted(support, key=lambda each: (each.start - each.end, -support[each])):
            span = Span(match.start, match.end, match.line.label)
            if support[match] and taken.isdisjoint(range(span.start, span.end)):
                found.append(span)
                taken.update(range(span.start, span.end))
        expected = as_set(final.answer["spans"])
        right += len(expected.intersection(found))
        both += len(expected) + len(found)
    return 2 * right / both if both else None
