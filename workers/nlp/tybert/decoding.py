"""From each word's tag probabilities to spans, obeying the `always` and `never` entries. Hints play no part here."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from apps.core.spans import Span, as_json
from apps.gazetteer.matching import ALWAYS, NEVER, Match
from workers.nlp.contract import ScoredAnswer
from workers.nlp.tybert.tags import BEGINS, INSIDES, OUTSIDE, to_spans, words_under


def decode(
    probabilities: np.ndarray,
    places: Sequence[tuple[int, int]],
    types: Sequence[str],
    matches: Sequence[Match],
    *,
    strict: bool,
) -> ScoredAnswer:
    """`strict` lets an I- tag only continue a span of its type.

    The score is the probability of the least certain word's tag, among the words that no entry decided.
    """
    scores = np.log(np.maximum(probabilities, 1e-30))
    settled = np.zeros(len(places), dtype=bool)
    bans = _bans_by_offset(matches)
    forced = _forced(matches, bans)
    for match in forced:
        words = slice(*words_under(places, match.start, match.end))
        scores[words, OUTSIDE + 1 :] = -np.inf
        settled[words] = True

    # Decode, rule out what a `never` entry bans, and repeat. A ban cannot be applied beforehand, because a longer
    # span may pass through its words.
    while True:
        tags = best_path(scores) if strict else scores.argmax(1).tolist()
        found = {run: Span(places[run.first][0], places[run.stop - 1][1], types[run.type]) for run in to_spans(tags)}
        banned = [(run, ban) for run, span in found.items() for ban in _forbidding(bans, span)]
        if not banned:
            break
        for run, ban in banned:
            columns = slice(1 + 2 * run.type, 3 + 2 * run.type) if ban.pattern.label else slice(OUTSIDE + 1, None)
            scores[run.first : run.stop, columns] = -np.inf
            settled[run.first : run.stop] |= not ban.pattern.label

    spans = [*found.values(), *(match.span for match in forced)]
    certainty = probabilities[np.arange(len(tags)), np.array(tags, dtype=int)][~settled].min(initial=1.0)
    return ScoredAnswer({"spans": as_json(spans)}, float(certainty))


def best_path(scores: np.ndarray) -> list[int]:
    """The likeliest tags in which every I- continues a span of its type (Viterbi)."""
    if not len(scores):
        return []
    every = np.arange(scores.shape[1])
    best = np.full(scores.shape[1], -np.inf)
    best[OUTSIDE] = 0
    came_from = np.empty(scores.shape, dtype=np.int32)
    for word, row in enumerate(scores):
        came_from[word] = best.argmax()
        came_from[word, INSIDES] = every[INSIDES] - (best[BEGINS] >= best[INSIDES])
        best = best[came_from[word]] + row
    tags = [int(best.argmax())]
    for step in came_from[:0:-1]:
        tags.append(int(step[tags[-1]]))
    return tags[::-1]


def _forced(matches: Sequence[Match], bans: Mapping[int, list[Match]]) -> list[Match]:
    """The longest of overlapping `always` matches wins. It beats a ban too, unless only the ban names a context."""
    taken: set[int] = set()
    forced = []
    for match in sorted(matches, key=lambda match: (match.start - match.end, match.start, match.pattern.label)):
        if match.pattern.mode != ALWAYS or not taken.isdisjoint(range(match.start, match.end)):
            continue
        against = _forbidding(bans, match.span)
        if match.pattern.context or not any(ban.pattern.context for ban in against):
            taken.update(range(match.start, match.end))
            forced.append(match)
    return forced


def _bans_by_offset(matches: Sequence[Match]) -> dict[int, list[Match]]:
    """So that a span is checked against the few bans around it, and not against all of a long text's."""
    bans = defaultdict(list)
    for match in matches:
        if match.pattern.mode == NEVER:
            for offset in range(match.start, match.end):
                bans[offset].append(match)
    return bans


def _forbidding(bans: Mapping[int, list[Match]], span: Span) -> list[Match]:
    return [ban for ban in bans.get(span.start, ()) if span.end <= ban.end and ban.pattern.label in ("", span.label)]
