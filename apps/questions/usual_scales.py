"""The likely order of a scale's words. It is only ever offered, for a person to confirm."""

import re
from collections.abc import Callable, Sequence
from functools import partial

from apps.core.numbers import as_number
from apps.questions.twins import sure_key

# Lowest first. Words that share a step are joined by |.
_LADDERS = (
    "none|no|absent, minimal|negligible, very low, low, medium|mid|moderate|middle|average|normal, high, very high, "
    "urgent|critical|extreme",
    "none|no|absent, minimal|trivial, slight, mild|minor|weak, moderate|medium, strong|major|serious, very strong, "
    "severe, very severe, extreme|critical",
    "never, very rarely|almost never, rarely|seldom, occasionally, sometimes, often|frequently, very often, usually, "
    "almost always, always",
    "terrible|awful, very bad|very poor, bad|poor, below average, fair|ok|okay|average|acceptable|neutral, "
    "above average, good, very good, great, excellent, outstanding|perfect",
    "not at all|none, a little|slightly|little|few, somewhat|some, moderately, quite|quite a bit, "
    "very|a lot|much|very much|many|most, extremely|completely|all",
    "definitely not, no, probably not, maybe|partly|partially|somewhat|unsure, probably, yes, definitely",
    "tiny, small|short, medium, large|big|long, huge",
    "beginner|novice, elementary|basic, intermediate, advanced, expert",
)
_NEGATIVE_ENDS = {"negative": "positive", "bad": "good", "poor": "good", "worse": "better", "oppose": "support"}
_NEGATIVE_ENDS |= {"easy": "hard", "false": "true", "low": "high", "neg": "pos", "against": "for"}
_NEGATION = re.compile("not |non ?|un|dis|in|im|ir")
_MIDDLE = re.compile(r"neutral|neu|neither\b.*|mixed|undecided|same|about the same|tie|medium")
_DEGREES = {"not at all": 0, "not": 0, "not very": 1, "slightly": 2, "a little": 2, "mildly": 2, "somewhat": 3}
_DEGREES |= {"partly": 3, "partially": 3, "moderately": 4, "fairly": 4, "mostly": 5, "": 6, "very": 7, "much": 7}
_DEGREES |= {"highly": 7, "strongly": 7, "extremely": 8, "completely": 8, "fully": 8, "totally": 8}
_DEGREE = re.compile(rf"(?:({'|'.join(sorted(filter(None, _DEGREES), key=len, reverse=True))}) )?(.*)")
_NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")

Ranks = Sequence[float | None]


def likely_order(labels: Sequence[str]) -> list[str] | None:
    """Lowest first, where the labels are a usual scale in English or each holds its number."""
    keys = [sure_key(label) for label in labels]
    ways: list[Callable[[list[str]], Ranks]] = [_by_number, *(partial(_on, each) for each in _LADDERS), _by_degree]
    for way in ways:
        ranks = way(keys)
        if None not in ranks and len(set(ranks)) == len(labels):
            return [label for _, label in sorted(zip(ranks, labels, strict=True))]
    return None


def _by_number(keys: list[str]) -> Ranks:
    return [as_number(found[0]) if (found := _NUMBER.search(key)) else None for key in keys]


def _on(ladder: str, keys: list[str]) -> Ranks:
    steps = {word: rank for rank, step in enumerate(ladder.split(", ")) for word in step.split("|")}
    return [steps.get(key) for key in keys]


def _by_degree(keys: list[str]) -> Ranks:
    """Degrees of one quality, as in “slightly offensive”, or of it and its opposite, as in “strongly disagree”."""
    parts = {key: found for key in keys if not _MIDDLE.fullmatch(key) and (found := _DEGREE.fullmatch(key))}
    qualities = sorted({found[2] for found in parts.values()})
    signs: dict[str, int] = dict.fromkeys(qualities, 1) if len(qualities) == 1 else {}
    for low, high in (qualities, qualities[::-1]) if len(qualities) == 2 else ():
        if _NEGATIVE_ENDS.get(low) == high or (low.endswith(high) and _NEGATION.fullmatch(low.removesuffix(high))):
            signs = {low: -1, high: 1}
    if not signs:
        return [None]
    if len(parts) < len(keys) and len(signs) == 1 and qualities[0] in (*_NEGATIVE_ENDS, "disagree", "dissatisfied"):
        signs = {qualities[0]: -1}
    return [signs[parts[key][2]] * _DEGREES[parts[key][1] or ""] if key in parts else 0 for key in keys]
