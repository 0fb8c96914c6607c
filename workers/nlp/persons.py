"""Finding people's names with a stock NER model (section 4 of the address paper)."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from tokenizers import Encoding

from workers.nlp.bases import Base, Head, load_base
from workers.nlp.batching import pad, run_batched, token_budget
from workers.nlp.contract import ModelError
from workers.nlp.devices import inference
from workers.nlp.windows import covering

PERSON_TAG = re.compile(r"(?:([BIESLU])-)?(?:PER|PERSON)", re.IGNORECASE)
JOINERS = frozenset("-'’")


def find_persons(texts: Sequence[str], base: str) -> list[list[tuple[int, int]]]:
    """For each text, the (start, end) code-point offsets of its people's names: whole words, in order."""
    ner = load_base(base, Head.TOKENS)
    if not any(PERSON_TAG.fullmatch(tag) for tag in ner.model.config.id2label.values()):
        raise ModelError(
            f'The model "{base}" has no PER or PERSON label, so it cannot find people. '
            "Choose one that has, such as dslim/bert-base-NER."
        )
    encodings = [ner.encode(text) for text in texts]
    tagged = _tag(ner, [encoding.ids for encoding in encodings])
    return [
        person_spans(text, list(_words(encoding, tags)))
        for text, encoding, tags in zip(texts, encodings, tagged, strict=True)
    ]


def person_spans(text: str, words: Sequence[tuple[int, int, str]]) -> list[tuple[int, int]]:
    """Join (start, end, tag) words into names. Reads IO, BIO, BIOES and BILOU tags."""
    spans: list[tuple[int, int]] = []
    is_open = False
    for start, end, tag in words:
        person = PERSON_TAG.fullmatch(tag)
        if not person:
            is_open = False
            continue
        place = (person[1] or "I").upper()
        if spans and _continues(text[spans[-1][1] : start], expected=is_open and place in "IEL"):
            start = spans.pop()[0]
        spans.append((start, end))
        is_open = place in "BI"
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


def _tag(ner: Base, texts: Sequence[list[int]]) -> list[list[str]]:
    windows = [(index, window) for index, ids in enumerate(texts) for window in covering(len(ids), ner.window)]
    rows = [ner.framed(texts[index][window.read.start : window.read.stop]) for index, window in windows]

    def run(batch: list[int]) -> list[list[int]]:
        with inference(ner.device):
            logits = ner.model(**pad([rows[i] for i in batch], ner.tokenizer.pad_token_id, ner.device)).logits
        return logits[:, 1:].argmax(-1).tolist()

    names = ner.model.config.id2label
    tags: list[list[str]] = [[] for _ in texts]
    for (index, window), best in zip(windows, run_batched(rows, run, budget=token_budget(ner.device)), strict=True):
        tags[index] += [names[best[token - window.read.start]] for token in window.keep]
    return tags


def _words(encoding: Encoding, tags: Sequence[str]) -> Iterator[tuple[int, int, str]]:
    """Each word with the tag of its first piece, which is the one that NER models are trained on."""
    pieces = zip(encoding.word_ids, encoding.offsets, tags, strict=True)
    for _, group in groupby(pieces, key=itemgetter(0)):
        _, offsets, word_tags = zip(*group, strict=True)
        yield offsets[0][0], offsets[-1][1], word_tags[0]
