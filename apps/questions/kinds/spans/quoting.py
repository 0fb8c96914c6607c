"""Spans as a chat model writes them, which is as quotations, and the way back to offsets."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

import regex

from apps.core.spans import Span
from apps.questions.kinds.kind import Shown, Unreadable

_CLUSTER = regex.compile(r"\X")  # what a reader takes for one character, such as an emoji with its skin tone
_IGNORED = regex.compile(r"[\s\p{Cf}\p{Variation_Selector}]")
_PLAIN = str.maketrans(dict.fromkeys('"‘’‚‛“”„‟«»‹›`´ʼ', "'") | dict.fromkeys("‐‑‒–—―−", "-"))
# In other scripts a name is written against its neighbours or its particles, so a span may end anywhere.
_IN_A_WORD = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\d]\p{M}*)[\p{Latin}\p{Greek}\p{Cyrillic}\d]")
_FEWEST_BEFORE = 20  # characters

Extent = tuple[int, int]


class Quotation(NamedTuple):
    text: str
    label: str
    before: str = ""  # the words that precede it, to tell repeats apart
    start: int | None = None  # never asked for, and believed only if the quotation is there


def _folded(text: str) -> str:
    """Without what models change as they copy: spacing, invisible characters, and the shape of quotes and dashes."""
    return _IGNORED.sub("", unicodedata.normalize("NFKD", text.translate(_PLAIN)))


class _Index:
    """A folded text, with the offsets in the original at which a span may start and end."""

    def __init__(self, text: str, *, ignores_case: bool) -> None:
        self._text, self._ignores_case = text, ignores_case
        self._starts: dict[int, int] = {}
        self._ends: dict[int, int] = {}
        pieces, length, fold = [], 0, cache(self._fold)
        for cluster in _CLUSTER.finditer(text):
            if piece := fold(cluster[0]):
                self._starts[length] = cluster.start()
                length += len(piece)
                self._ends[length] = cluster.end()
                pieces.append(piece)
        self._folded = "".join(pieces)

    def _fold(self, text: str) -> str:
        return _folded(text).casefold() if self._ignores_case else _folded(text)

    def find(self, quoted: str, before: str = "") -> Iterator[Extent]:
        """Each occurrence as whole words."""
        wanted, before, at = self._fold(quoted), self._fold(before), -1
        while wanted and (at := self._folded.find(wanted, at + 1)) >= 0:
            start, end = self._starts.get(at), self._ends.get(at + len(wanted))
            if start is None or end is None or not self._folded.endswith(before, 0, at):
                continue
            if not (_IN_A_WORD.match(self._text, start) or _IN_A_WORD.match(self._text, end)):
                yield start, end


class _Finder:
    def __init__(self, shown: Shown) -> None:
        self._shown = shown
        self.cased = _Index(shown.text, ignores_case=False)

    @cached_property
    def _uncased(self) -> _Index:
        return _Index(self._shown.text, ignores_case=True)

    def place(self, offset: int) -> tuple[int, int]:
        """Sorts offsets as they were shown, since candidates are shuffled."""
        stretches = enumerate(self._shown.stretches)
        return next((at for at, (start, end) in stretches if start <= offset < end), 0), offset

    def occurrences(self, quotation: Quotation) -> list[Extent]:
        """Those that it may mean. Another case, or no enclosing quotation marks, counts only if nothing else does."""
        written = quotation.text.strip()
        unwrapped = written[1:-1] if _folded(written[:1] + written[-1:]) == "''" else ""
        for quoted, is_cased in ((written, True), (unwrapped, True), (written, False), (unwrapped, False)):
            index = self.cased if is_cased else self._uncased
            if found := list(index.find(quoted)):
                # Spacing is ignored, but "a part" is not "apart" where the text has both.
                words = len(quoted.split())
                found = [each for each in found if len(self._shown.text[slice(*each)].split()) == words] or found
                hinted = ({*index.find(quoted, hint)} for hint in (quotation.before, *quotation.before.split()[-1:]))
                narrowed = ([each for each in found if each in fitting] for fitting in hinted)
                return [each for each in found if each[0] == quotation.start] or next(filter(None, narrowed), found)
        raise Unreadable("The reply quotes words that are not in the text.")


def align(quotations: Iterable[Quotation], shown: Shown) -> set[Span]:
    """Where `before` does not settle a repeat, it is the next one: the prompt asks for the order of the text."""
    finder, aligned, last = _Finder(shown), set[Span](), (0, 0)
    taken: dict[int, int] = {}  # for each offset in a span, the furthest end of a span that holds it
    occurrences = cache(finder.occurrences)
    for quotation in quotations:
        *_, start, end = min(
            (
                Span(start, end, quotation.label) in aligned,
                taken.get(start, 0) >= end,
                finder.place(start) < last,
                shown.text[start:end] != quotation.text,
                finder.place(start),
                start,
                end,
            )
            for start, end in occurrences(quotation)
        )
        aligned.add(Span(start, end, quotation.label))
        taken |= {offset: max(end, taken.get(offset, 0)) for offset in range(start, end)}
        last = finder.place(start)
    return aligned


def quote(spans: Iterable[Span], shown: Shown) -> Iterator[Quotation]:
    """In the order shown, each with enough of what precedes it to tell it from its repeats."""
    finder = _Finder(shown)
    for span in sorted(spans, key=lambda span: (finder.place(span.start), span)):
        quoted, before = shown.text[span.start : span.end], ""
        first = next((start for start, end in shown.stretches if start <= span.start < end), 0)
        start, step = span.start, _FEWEST_BEFORE
        while start > first and len(list(finder.cased.find(quoted, before))) > 1:
            start, step = max(first, shown.text.rfind(" ", 0, max(0, start - step)) + 1), 2 * step
            before = shown.text[start : span.start].strip()
        yield Quotation(quoted, span.label, before)
