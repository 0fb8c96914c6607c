"""Finding people's names with a stock NER model (section 4 of the address paper)."""

import unicodedata
from collections.abc import Sequence

from apps.core.spans import Span
from workers.nlp.bases import Head, load_base
from workers.nlp.contract import ModelError
from workers.nlp.tybert.network import Architecture, Network
from workers.nlp.tybert.passages import read_passages
from workers.nlp.tybert.stock import StockTags
from workers.nlp.tybert.tagging import TEXTS_AT_ONCE

PERSON = {"per", "person"}
JOINERS = frozenset("-'’")


def find_persons(texts: Sequence[str], base: str) -> list[list[tuple[int, int]]]:
    """For each text, the (start, end) code-point offsets of its people's names: whole words, in order."""
    ner = load_base(base, Head.TOKENS)
    types = StockTags(ner).types
    if PERSON.isdisjoint(map(str.casefold, types)):
        raise ModelError(
            f'The model "{base}" has no PER or PERSON label, so it cannot find people. '
            "Choose one that has, such as dslim/bert-base-NER."
        )
    network = Network(ner, Architecture(types, stock=True))
    names = ["O", *(f"{place}-{kind}" for kind in types for place in "BI")]
    found = []
    for start in range(0, len(texts), TEXTS_AT_ONCE):
        part = texts[start : start + TEXTS_AT_ONCE]
        passages = read_passages(ner, part, network.window)
        for text, passage, output in zip(part, passages, network.predict(passages), strict=True):
            tags = output.scores.argmax(-1).tolist()
            words = [Span(*place, names[tag]) for place, tag in zip(passage.places, tags, strict=True)]
            found.append(person_spans(text, words))
    return found


def person_spans(text: str, words: Sequence[Span]) -> list[tuple[int, int]]:
    """Join words into names. A word's label is its tag: O, or B- or I- and a type."""
    spans: list[tuple[int, int]] = []
    follows_a_name = False
    for start, end, tag in words:
        place, _, kind = tag.partition("-")
        if is_name := kind.casefold() in PERSON:
            if spans and _continues(text[spans[-1][1] : start], expected=follows_a_name and place == "I"):
                start = spans.pop()[0]
            spans.append((start, end))
        follows_a_name = is_name
    trimmed = (_trim(text, start, end) for start, end in spans)
    return [(start, end) for start, end in trimmed if start < end]


def _continues(gap: str, *, expected: bool) -> bool:
    # The tokenizer splits O'Neil and Anne-Marie, and the model often tags each part as a name of its own.
    if not gap or gap in JOINERS:
        return True
    # A name on the next line is someone else, as in a list or a signature.
    return expected and "\n" not in gap


def _trim(text: str, start: int, end: int) -> tuple[int, int]:
    while start < end and not text[start].isalnum():
        start += 1
    while start < end and not text[end - 1].isalnum():
        end -= 1
    # A combining accent belongs to the last letter, even where the tokenizer dropped it.
    while start < end < len(text) and unicodedata.category(text[end]).startswith("M"):
        end += 1
    return start, end
