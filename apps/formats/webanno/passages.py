"""Sentences as items. Where any annotator's span runs over two sentences, they become one item for everyone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from apps.core import limits
from apps.core.spans import Span
from apps.formats.answers import of_spans
from apps.formats.records import Answer, BadRow, FormatError, tally
from apps.formats.webanno.sentences import WIDEST_GAP, TsvSentence

Copies = tuple[TsvSentence, ...]  # one sentence, as each file has it


@dataclass
class JoinedSentences:
    number: int  # of its first sentence
    first: TsvSentence
    text: str
    answers: list[Answer]  # one for each file


def read(
    files: Sequence[tuple[str, Iterator[TsvSentence]]], unlabelled: str, notes: Counter[str]
) -> Iterator[JoinedSentences | BadRow]:
    """`files` are copies of one document, each with the name that a bad row should give."""
    names = [name for name, _ in files]
    run: list[Copies] = []
    number, size, longest = 1, 0, limits.TEXT.value
    for copies in zip_longest(*(sentences for _, sentences in files)):
        _require_same_text(copies, names)
        if run and not any(map(_share_a_span, run[-1], copies)):
            yield _joined(run, number, names, unlabelled, notes)
            run, number, size = [], number + len(run), 0
        size += len(copies[0].text) + (len(_gap(run[-1][0], copies[0])) if run else 0)
        if run and size > longest:
            raise FormatError(f"line {run[0][0].line}: spans join sentences into a text longer than {limits.TEXT}.")
        run.append(copies)
    if run:
        yield _joined(run, number, names, unlabelled, notes)


def _require_same_text(copies: Sequence[TsvSentence | None], names: list[str]) -> None:
    if None in copies or len({each.text for each in copies if each and not each.fault}) > 1:
        line = next(each.line for each in copies if each)
        raise FormatError(
            f"line {line}: {', '.join(names)} are copies of one document, but their sentences differ. "
            "Export the project again."
        )


def _share_a_span(sentence: TsvSentence, following: TsvSentence) -> bool:
    numbers = {piece.number for piece in sentence.pieces if piece.number}
    return any(piece.number in numbers for piece in following.pieces)


def _gap(sentence: TsvSentence, following: TsvSentence) -> str:
    """Spaces, since the file gives the distance between two sentences but not the characters there."""
    width = following.start - sentence.end
    return " " * (width if 0 <= width <= WIDEST_GAP else 1)


def _joined(
    run: list[Copies], number: int, names: list[str], unlabelled: str, notes: Counter[str]
) -> JoinedSentences | BadRow:
    parts, starts, size = [], [], 0
    for at, copies in enumerate(run):
        for name, sentence in zip(names, copies, strict=True):
            if sentence.fault:
                return sentence.fault.within(name)
        gap = _gap(run[at - 1][0], copies[0]) if at else ""
        parts.append(gap + copies[0].text)
        starts.append(size + len(gap))
        size += len(parts[-1])
    text = "".join(parts)
    if not text.strip():
        return BadRow(run[0][0].line, "the text is blank").within(names[0])
    tally(notes, "sentences joined to the one before, since a span runs over both", len(run) - 1)
    answers = [_answer(sentences, starts, unlabelled, notes) for sentences in zip(*run, strict=True)]
    return JoinedSentences(number, run[0][0], text, answers)


def _answer(sentences: Sequence[TsvSentence], starts: list[int], unlabelled: str, notes: Counter[str]) -> Answer:
    """Join the pieces of each span. `starts` are the sentences' offsets in the item."""
    spans: dict[object, Span] = {}
    for sentence, shift in zip(sentences, starts, strict=True):
        for number, (start, end, label) in sentence.pieces:
            key = (number, label) if number else len(spans)
            so_far = spans.get(key, Span(start + shift, end + shift, label))
            spans[key] = Span(min(start + shift, so_far.start), max(end + shift, so_far.end), label)
    kept = [span for span in spans.values() if span.start < span.end]
    tally(notes, "spans of no characters left out", len(spans) - len(kept))
    tally(notes, "spans with no value, labelled with their layer's name", sum(not span.label for span in kept))
    return of_spans(sorted(span._replace(label=span.label or unlabelled) for span in kept))
