"""Scores of exact spans. A set of spans holds a whole corpus, each span with the number of its text."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from apps.gazetteer.matching import Matcher, Pattern, name_key
from workers.nlp.contract import Answer, Example


class Found(NamedTuple):
    text: int
    start: int
    end: int
    label: str


def spans_of(answers: Iterable[Answer | None]) -> set[Found]:
    return {
        Found(number, span["start"], span["end"], span["label"])
        for number, answer in enumerate(answers)
        for span in (answer or {}).get("spans", [])
    }


def gold_of(corpus: Sequence[Example]) -> set[Found]:
    return spans_of(example.answer for example in corpus)


def key_of(span: Found, corpus: Sequence[Example]) -> str:
    return name_key(corpus[span.text].text[span.start : span.end])


def entries(spans: Iterable[Found], corpus: Sequence[Example], *, by_person: bool) -> set[Pattern]:
    return {Pattern(key_of(span, corpus), span.label, by_person=by_person) for span in spans}


def with_several_types(corpus: Sequence[Example]) -> set[Found]:
    """The gold spans whose name has more than one type in this corpus."""
    types = defaultdict(set)
    for span in gold_of(corpus):
        types[key_of(span, corpus)].add(span.label)
    return {span for span in gold_of(corpus) if len(types[key_of(span, corpus)]) > 1}


def looked_up(lines: Iterable[Pattern], corpus: Sequence[Example], chance: random.Random) -> set[Found]:
    """The paper's rule-based tagger: every match, with one of its types at random."""
    matcher = Matcher(lines)
    types = defaultdict(set)
    for number, example in enumerate(corpus):
        for match in matcher.find(example.text):
            types[number, match.start, match.end].add(match.pattern.label)
    return {Found(*place, chance.choice(sorted(labels))) for place, labels in types.items()}


def coarse(spans: Iterable[Found]) -> set[Found]:
    """PER.NAM and PER.NOM as PER."""
    return {span._replace(label=span.label.partition(".")[0]) for span in spans}


def precision_recall_f1(found: set[Found], gold: set[Found]) -> list[str]:
    right = len(found & gold)
    shares = right / max(1, len(found)), right / max(1, len(gold)), 2 * right / max(1, len(found) + len(gold))
    return [f"{100 * share:.2f}" for share in shares]


def share_found(spans: set[Found], found: set[Found]) -> str:
    return f"{len(spans & found) / len(spans):.1%} ({len(spans & found)}/{len(spans)})" if spans else "none"
