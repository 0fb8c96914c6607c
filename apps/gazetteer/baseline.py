"""What a span tagger should beat: looking names up, with no model."""

from collections import Counter
from collections.abc import Sequence

from apps.core.spans import Span
from apps.corpus.models import Final
from apps.gazetteer.lookup import harvested_from, spans_in
from apps.gazetteer.matching import Matcher


def lookup_f1(finals: Sequence[Final], scored: Sequence[Final], key: str) -> float | None:
    """The F1 of tagging each scored final with the names in all the others: the longest match, its commonest label."""
    counts = Counter(pattern for final in finals for pattern in harvested_from(final, key))
    matcher, right, both = Matcher(counts), 0, 0
    for final in scored:
        own = harvested_from(final, key)
        support = {match: counts[match.pattern] - (match.pattern in own) for match in matcher.find(final.item.text)}
        found: list[Span] = []
        taken: set[int] = set()
        for match in sorted(support, key=lambda each: (each.start - each.end, -support[each])):
            if support[match] and taken.isdisjoint(range(match.start, match.end)):
                found.append(match.span)
                taken.update(range(match.start, match.end))
        expected = spans_in(final.answer, key)
        right += len(expected.intersection(found))
        both += len(expected) + len(found)
    return 2 * right / both if both else None
