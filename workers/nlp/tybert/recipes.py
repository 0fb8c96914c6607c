"""The gazetteer that a training sees: what is harvested, what is hidden, and what is made up."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from apps.gazetteer.matching import Line, Matcher, name_key
from workers.nlp.tybert.passages import Hints, Passage, hints_from
from workers.nlp.tybert.tags import Span

ENTERED_SHARE = 0.25  # of names, treated in each pass as if a person had entered them
NESTED_SHARE = 0.15  # of entered names of several words, with a part entered as well
SHORT_FORM_SHARE = 0.8
ABSURD_SHARE = 0.1  # of texts, with an entry on a word like "the"
COMMON_SHARE = 0.4  # of all words read, made up by the words that count as common
WORDS_PER_INVENTION = 40


@dataclass(frozen=True)
class Tagged:
    text: str
    passage: Passage
    spans: Sequence[Span]  # flat

    def key(self, span: Span) -> str:
        return name_key(self.text[self.passage.places[span.first][0] : self.passage.places[span.stop - 1][1]])

    def word(self, number: int) -> str:
        return self.text[slice(*self.passage.places[number])].casefold()

    def plain_words(self) -> list[int]:
        named = {word for span in self.spans for word in range(span.first, span.stop)}
        return [word for word in range(len(self.passage.places)) if word not in named]


class Hinting(NamedTuple):
    hints: Hints
    invented: Sequence[Span] = ()  # among the hints: corrections, which overrule the text's own spans


def harvest(corpus: Iterable[Tagged], types: Sequence[str]) -> set[Line]:
    return {Line(text.key(span), types[span.type], by_person=False) for text in corpus for span in text.spans}


def noisy_gazetteer(corpus: Sequence[Tagged], types: Sequence[str], noise: float, chance: random.Random) -> set[Line]:
    """Section 3.1: with probability `noise`, a labelled span brings one of three kinds of error."""
    lines = set()
    for text in corpus:
        for span in text.spans:
            strategy = chance.choice(["spurious", "mistyped", "skipped"]) if chance.random() < noise else None
            spans = [] if strategy == "skipped" else [span]
            if strategy == "mistyped":
                spans.append(_retyped(span, len(types), chance))
            if strategy == "spurious" and (plain := text.plain_words()):
                spans.append(_run_from(chance.choice(plain), set(plain), len(types), chance))
            lines.update(harvest([Tagged(text.text, text.passage, spans)], types))
    return lines


class PaperRecipe:
    def __init__(self, corpus: Sequence[Tagged], types: Sequence[str], noise: float, chance: random.Random) -> None:
        self.corpus, self.types, self.noise, self.chance = corpus, types, noise, chance

    def draw(self) -> list[Hinting]:
        matcher = Matcher(noisy_gazetteer(self.corpus, self.types, self.noise, self.chance))
        return [Hinting(hints_from(matcher.find(text.text), text.passage.places, self.types)) for text in self.corpus]


class HeldOutRecipe:
    """Hides from each text the entries that only it gave, and plays a person who enters and corrects names.

    A part of a name of the type `person` is entered as that name's short form, and never to cut it short.
    """

    def __init__(
        self,
        corpus: Sequence[Tagged],
        types: Sequence[str],
        inventing: float,
        chance: random.Random,
        person: int | None = None,
    ) -> None:
        self.corpus, self.types, self.inventing, self.chance, self.person = corpus, types, inventing, chance, person
        self.sources: dict[Line, set[str]] = defaultdict(set)
        for text in corpus:
            for line in harvest([text], types):
                self.sources[line].add(text.text)
        self.lines = sorted(self.sources, key=lambda line: (line.key, line.label))
        matcher = Matcher(self.lines)
        self.matches = [matcher.find(text.text) for text in corpus]
        self.common = _common_words(corpus)

    def draw(self) -> list[Hinting]:
        entered = {line for line in self.lines if self.chance.random() < ENTERED_SHARE}
        hintings = []
        for text, matches in zip(self.corpus, self.matches, strict=True):
            places = text.passage.places
            elsewhere = [m for m in matches if len(self.sources[m.line]) > 1 or text.text not in self.sources[m.line]]
            hints = hints_from(elsewhere, places, self.types)
            hints |= dict.fromkeys(hints_from((m for m in matches if m.line in entered), places, self.types), True)
            hints |= dict.fromkeys(self._misleading(text, hints), True)
            invented = self._corrections(text)
            for span in invented:
                # Whoever makes a correction has not also entered what it contradicts.
                hints = {
                    other: by_person
                    for other, by_person in hints.items()
                    if not (by_person and other.overlaps(span)) or (span.holds(other) and other[:2] != span[:2])
                }
            hintings.append(Hinting(hints | dict.fromkeys(invented, True), invented))
        return hintings

    def _misleading(self, text: Tagged, hints: Hints) -> list[Span]:
        """Entries that are not to be followed here, so that a hint stays a hint."""
        chance = self.chance
        spans = [
            _retyped(_part_of(span, chance), len(self.types), chance)
            for span in text.spans
            if hints.get(span) and span.stop - span.first > 1 and chance.random() < NESTED_SHARE
        ]
        spans += [
            _part_of(span, chance)
            for span in text.spans
            if span.type == self.person and span.stop - span.first > 1 and chance.random() < SHORT_FORM_SHARE
        ]
        common = [word for word in text.plain_words() if text.word(word) in self.common]
        if common and chance.random() < ABSURD_SHARE:
            word = chance.choice(common)
            spans.append(Span(word, word + 1, chance.randrange(len(self.types))))
        return spans

    def _corrections(self, text: Tagged) -> list[Span]:
        invented: list[Span] = []
        for _ in range(1 + len(text.passage.places) // WORDS_PER_INVENTION):
            if self.chance.random() < self.inventing and (options := list(self._options(text))):
                span = self.chance.choice(options)
                if not any(span.overlaps(other) for other in invented):
                    invented.append(span)
        return invented

    def _options(self, text: Tagged) -> Iterator[Span]:
        """One correction of each kind that the text allows: a missed name, a wrong type, too short, too long."""
        chance, types = self.chance, len(self.types)
        plain = text.plain_words()
        if rare := [word for word in plain if text.word(word).isalnum() and text.word(word) not in self.common]:
            yield _run_from(chance.choice(rare), set(rare), types, chance)
        if not text.spans:
            return
        span = chance.choice(text.spans)
        yield _retyped(span, types, chance)
        kind = chance.choice([span.type, chance.randrange(types)])
        first, stop = span.first - chance.randint(0, 2), span.stop + chance.randint(0, 2)
        yield Span(max(0, first), min(len(text.passage.places), stop), kind)
        if span.stop - span.first > 1 and not span.type == kind == self.person:
            part = _part_of(span, chance)
            if text.word(part.first).isalnum() and text.word(part.first) not in self.common:
                yield part._replace(type=kind)


def _common_words(corpus: Sequence[Tagged]) -> set[str]:
    """The most frequent words, but for any that is ever a name by itself."""
    counts = Counter(text.word(word) for text in corpus for word in text.plain_words())
    names = {text.word(span.first) for text in corpus for span in text.spans if span.stop - span.first == 1}
    common, left = set(), COMMON_SHARE * counts.total()
    for word, count in counts.most_common():
        if left <= 0 or count < 5:
            break
        common.add(word)
        left -= count
    return common - names


def _retyped(span: Span, types: int, chance: random.Random) -> Span:
    return span._replace(type=(span.type + chance.randrange(1, max(2, types))) % types)


def _part_of(span: Span, chance: random.Random) -> Span:
    cut = chance.randrange(span.first + 1, span.stop)
    return chance.choice([span._replace(stop=cut), span._replace(first=cut)])


def _run_from(first: int, allowed: set[int], types: int, chance: random.Random) -> Span:
    stop, longest = first + 1, chance.randint(1, 3)
    while stop in allowed and stop - first < longest:
        stop += 1
    return Span(first, stop, chance.randrange(types))
