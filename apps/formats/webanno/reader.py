"""A single file, whose spans are finals since it does not say who made them."""

from collections import Counter
from collections.abc import Iterator

from apps.formats.format import Match, refuse_columns
from apps.formats.records import BadRow, Final, ReadOptions, Record
from apps.formats.source import Source
from apps.formats.webanno import layers, passages, sentences


def match(source: Source, options: ReadOptions) -> Match:
    return Match.CERTAIN if layers.FORMAT_LINE.match(source.head[0].text) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    refuse_columns(options, "WebAnno TSV", "--layer")
    choice = layers.choose(layers.read_header(source), options.layer)
    for passage in passages.read([("", sentences.read(source, choice, notes))], layer_name(choice), notes):
        if isinstance(passage, BadRow):
            yield passage
        else:
            record = unanswered(passage)
            record.final = Final(passage.answers[0]) if choice else None
            yield record


def layer_name(choice: layers.LabelFeature | None) -> str:
    return (choice and choice.type.rpartition(".")[2].strip()) or "Span"


def unanswered(passage: passages.JoinedSentences) -> Record:
    meta = {"sentence_id": passage.first.id} if passage.first.id else {}
    return Record(passage.text, meta=meta, line=passage.first.line)
