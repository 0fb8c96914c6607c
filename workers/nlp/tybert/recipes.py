"""The hints that a network is trained with. Each recipe draws new ones for every epoch."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.gazetteer.matching import Matcher, Pattern, name_key
from workers.nlp.tybert.passages import Hints, Passage, hints_from
from workers.nlp.tybert.tags import WordRun

AUTO, HELD_OUT, PAPER, FROZEN = "auto", "held-out", "paper", "frozen"
ENTERED_SHARE = 0.25  # of names, treated in each epoch as if a person had entered them
NESTED_SHARE = 0.15  # of entered names of several words, with a part entered as well
SHORT_FORM_SHARE = 0.8  # of people's full names, with a part entered as its short form
ABSURD_SHARE = 0.1  # of texts, with an entry on a word like "the"
COMMON_SHARE = 0.4  # of all words read, made up by the words that count as common
WORDS_PER_INVENTION = 40


@dataclass(frozen=True)
class TaggedText:
    text: str
    passage: Passage
    spans: Sequence[WordRun]  # no two overlap

    def key(self, span: WordRun) -> str:
        return name_key(self.text[self.passage.places[span.first][0] : self.passage.places[span.stop - 1][1]])

    def word(self, number: int) -> str:
        return self.text[slice(*self.passage.places[number])].casefold()

    def plain_words(self) -> list[int]:
        """Those outside every span."""
        named = {word for span in self.spans for word in range(span.first, span.stop)}
        return [word for word in range(len(self.passage.places)) if word not in named]


class TrainingHints(NamedTuple):
    hints: Hints
    invented: Sequence[WordRun] = ()  # those hints that are made-up corrections, and overrule the text's own spans


def harvest(corpus: Iterable[TaggedText], types: Sequence[str]) -> set[Pattern]:
    return {Pattern(text.key(span), types[span.type], by_person=False) for text in corpus for span in text.spans}


def noisy_gazetteer(
    corpus: Sequence[TaggedText], types: Sequence[str], noise: float, rng: random.Random
) -> set[Pattern]:
    """Section 3.1: with probability `noise`, a labelled span brings one of three kinds of error."""
    patterns = set()
    for text in corpus:
        for span in text.spans:
            strategy = rng.choice(["spurious", "mistyped", "skipped"]) if rng.random() < noise else None
            spans = [] if strategy == "skipped" else [span]
            if strategy == "mistyped":
                spans.append(_retyped(span, len(types), rng))
            if strategy == "spurious" and (plain := text.plain_words()):
                spans.append(_run_from(rng.choice(plain), set(plain), len(types), rng))
            patterns.update(harvest([TaggedText(text.text, text.passage, spans)], types))
    return patterns


def paper_hints(
    corpus: Sequence[TaggedText], types: Sequence[str], noise: float, rng: random.Random
) -> list[TrainingHints]:
    matcher = Matcher(noisy_gazetteer(corpus, types, noise, rng))
    return [TrainingHints(hints_from(matcher.find(text.text), text.passage.places, types)) for text in corpus]


class HeldOutRecipe:
    """Hides from each text the entries that come only from it, and simulates a person who enters and corrects names.

    `inventing` is the chance of a made-up correction in each stretch of words. `person` is the index of the type for
    people, if any. An entry for part of such a name counts as its short form, and never as a correction of its extent.
    """

    def __init__(
        self,
        corpus: Sequence[TaggedText],
        types: Sequence[str],
        inventing: float,
        rng: random.Random,
        person: int | None = None,
    ) -> None:
        self.corpus, self.types, self.inventing, self.rng, self.person = corpus, types, inventing, rng, person
        self.sources: dict[Pattern, set[str]] = defaultdict(set)
        for text in corpus:
            for pattern in harvest([text], types):
                self.sources[pattern].add(text.text)
        self.patterns = sorted(self.sources, key=lambda pattern: (pattern.key, pattern.label))
        matcher = Matcher(self.patterns)
        self.matches = [matcher.find(text.text) for text in corpus]
        self.common = _common_words(corpus)

    def draw(self) -> list[TrainingHints]:
        entered = {pattern for pattern in self.patterns if self.rng.random() < ENTERED_SHARE}
        all_drawn = []
        for text, matches in zip(self.corpus, self.matches, strict=True):
            places = text.passage.places
            elsewhere = [
                m for m in matches if len(self.sources[m.pattern]) > 1 or text.text not in self.sources[m.pattern]
            ]
            hints = hints_from(elsewhere, places, self.types)
            hints |= dict.fromkeys(hints_from((m for m in matches if m.pattern in entered), places, self.types), True)
            hints |= dict.fromkeys(self._misleading(text, hints), True)
            invented = self._corrections(text)
            for span in invented:
                # Whoever makes a correction has not also entered what it contradicts.
                hints = {
                    other: by_person
                    for other, by_person in hints.items()
                    if not (by_person and other.overlaps(span)) or (span.contains(other) and other[:2] != span[:2])
                }
            all_drawn.append(TrainingHints(hints | dict.fromkeys(invented, True), invented))
        return all_drawn

    def _misleading(self, text: TaggedText, hints: Hints) -> list[WordRun]:
        """Wrong entries, from which the network learns not to follow every hint."""
        rng = self.rng
        spans = [
            _retyped(_part_of(span, rng), len(self.types), rng)
            for span in text.spans
            if hints.get(span) and span.stop - span.first > 1 and rng.random() < NESTED_SHARE
        ]
        spans += [
            _part_of(span, rng)
            for span in text.spans
            if span.type == self.person and span.stop - span.first > 1 and rng.random() < SHORT_FORM_SHARE
        ]
        common = [word for word in text.plain_words() if text.word(word) in self.common]
        if common and rng.random() < ABSURD_SHARE:
            word = rng.choice(common)
            spans.append(WordRun(word, word + 1, rng.randrange(len(self.types))))
        return spans

    def _corrections(self, text: TaggedText) -> list[WordRun]:
        invented: list[WordRun] = []
        for _ in range(1 + len(text.passage.places) // WORDS_PER_INVENTION):
            if self.rng.random() < self.inventing and (options := list(self._options(text))):
                span = self.rng.choice(options)
                if not any(span.overlaps(other) for other in invented):
                    invented.append(span)
        return invented

    def _options(self, text: TaggedText) -> Iterator[WordRun]:
        """One correction of each kind that the text allows: a missed name, a wrong type, too short, too long."""
        rng, types = self.rng, len(self.types)
        plain = text.plain_words()
        if rare := [word for word in plain if text.word(word).isalnum() and text.word(word) not in self.common]:
            yield _run_from(rng.choice(rare), set(rare), types, rng)
        if not text.spans:
            return
        span = rng.choice(text.spans)
        yield _retyped(span, types, rng)
        kind = rng.choice([span.type, rng.randrange(types)])
        first, stop = span.first - rng.randint(0, 2), span.stop + rng.randint(0, 2)
        yield WordRun(max(0, first), min(len(text.passage.places), stop), kind)
        if span.stop - span.first > 1 and not span.type == kind == self.person:
            part = _part_of(span, rng)
            if text.word(part.first).isalnum() and text.word(part.first) not in self.common:
                yield part._replace(type=kind)


def _common_words(corpus: Sequence[TaggedText]) -> set[str]:
    """The most frequent words, except any that is ever a name by itself."""
    counts = Counter(text.word(word) for text in corpus for word in text.plain_words())
    names = {text.word(span.first) for text in corpus for span in text.spans if span.stop - span.first == 1}
    common, left = set(), COMMON_SHARE * counts.total()
    for word, count in counts.most_common():
        if left <= 0 or count < 5:
            break
        common.add(word)
        left -= count
    return common - names


def _retyped(span: WordRun, types: int, rng: random.Random) -> WordRun:
    return span._replace(type=(span.type + rng.randrange(1, max(2, types))) % types)


def _part_of(span: WordRun, rng: random.Random) -> WordRun:
    cut = rng.randrange(span.first + 1, span.stop)
    return rng.choice([span._replace(stop=cut), span._replace(first=cut)])


def _run_from(first: int, allowed: set[int], types: int, rng: random.Random) -> WordRun:
    stop, longest = first + 1, rng.randint(1, 3)
    while stop in allowed and stop - first < longest:
        stop += 1
    return WordRun(first, stop, rng.randrange(types))
