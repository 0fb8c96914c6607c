"""Hugging Face datasets as JSON: {tokens, ner_tags} for spans, and {text, label} for labels."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from apps.formats import documents, jsonl, losses, native, objects, values
from apps.formats.answers import of_spans
from apps.formats.conll import spacing, writer
from apps.formats.conll.tags import SEVERAL, BioTag, checked_tags, decode, name_of, spans_of
from apps.formats.format import Format, Match, column_options
from apps.formats.layers import which
from apps.formats.losses import Field
from apps.formats.objects import JsonRow
from apps.formats.offsets import Extent
from apps.formats.records import ANSWER_KEYS, BadRow, Final, FormatError, Layout, ReadOptions, Record, tally
from apps.formats.source import Source
from apps.formats.values import RowError, folded, shown

_TOKEN_KEYS = ("tokens", "words")
_TAG_KEYS = ("ner_tags", "ner", "tags", "labels", "label")
_NATIVE_ANSWERS = (*ANSWER_KEYS, "annotations", "final", "prediction")
_UNLABELLED = -1  # the label in a test set whose answers are withheld


def match(source: Source, options: ReadOptions) -> Match:
    rows = documents.first_objects(source)
    if not rows or options.annotator_column or options.annotator_columns:
        return Match.NO
    if options.tag_names:
        return Match.CERTAIN
    if any(_has_native_answer(row, options) for row in rows):
        return Match.NO
    return Match.CERTAIN if any(_is_token_row(row, options) for row in rows) else Match.NO


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if options.annotator_column or options.annotator_columns:
        raise FormatError("A Hugging Face file names no annotators. Leave out that option, or give --format jsonl.")
    objects.require_keys(source, column_options(options))

    def record(row: JsonRow, line: int) -> Record:
        has_tokens = isinstance(row.get(_key(row, options.text_column, _TOKEN_KEYS)), list)
        return (_token_record if has_tokens else _text_record)(row, line, options, notes)

    return objects.read_each(objects.entries(source, notes), record)


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    for record, answer in writer.finals(records, notes):
        row: JsonRow = {"id": record.id, "text": record.text}
        if "spans" in answer:
            row["tokens"], row["ner_tags"] = writer.tokens_and_tags(
                record.text, answer, layout.scheme, notes, space=" "
            )
            if not row["tokens"]:
                continue
        else:
            row |= answer | ({"mention": native.from_mention(record.mention)} if record.mention else {})
        losses.count(record, notes, kept=[Field.MENTION] if "mention" in row else [])
        yield objects.line_of(row)


def _key(row: JsonRow, named: str | None, usual: Sequence[str]) -> str:
    """The key that an option names, or else the first of the usual ones, as the row spells it. Empty if none."""
    return next(filter(None, (objects.key_named(name, row) for name in ([named] if named else usual))), "")


def _is_token_row(row: JsonRow, options: ReadOptions) -> bool:
    tokens = row.get(_key(row, options.text_column, _TOKEN_KEYS))
    if not isinstance(tokens, list) or not all(isinstance(token, str) for token in tokens):
        return False
    # Beside a text, tokens may be only metadata. They count if the row also has "ner_tags".
    has_text = not options.text_column and _key(row, None, ["text"])
    return not has_text or isinstance(row.get(_key(row, options.label_column, ["ner_tags"])), list)


def _has_native_answer(row: JsonRow, options: ReadOptions) -> bool:
    if options.text_column or options.label_column or not _key(row, None, ["text"]):
        return False
    return row.get(_key(row, None, _NATIVE_ANSWERS)) is not None


def _text_record(row: JsonRow, line: int, options: ReadOptions, notes: Counter[str]) -> Record:
    key = _key(row, options.label_column, ("label", "labels"))
    given = row.get(key)
    if given == _UNLABELLED:
        notes["rows read without an answer, since their label is -1"] += 1
        row[key] = None
    elif isinstance(given, list):
        given = _label_numbers(given, len(options.tag_names))
        del row[key]
        row[key if options.label_column else "labels"] = [_name_of(each, line, options) for each in given]
    elif type(given) is int:
        row[key] = _name_of(given, line, options)
    return jsonl.to_record(row, line, options, notes)


def _label_numbers(labels: list[Any], count: int) -> list[Any]:
    """Several labels come as a list of their numbers, or as a 0 or 1 for each."""
    if len(labels) != count or not set(map(repr, labels)) <= {"0", "1", "0.0", "1.0"}:
        return labels
    if labels and all(type(each) is int for each in labels) and sorted(labels) == list(range(count)):
        raise RowError(f"{shown(labels)} could be the labels' numbers, or a 0 or 1 for each label. Write their names")
    return [number for number, is_set in enumerate(labels) if is_set]


def _token_record(row: JsonRow, line: int, options: ReadOptions, notes: Counter[str]) -> Record:
    token_key, tag_key = _key(row, options.text_column, _TOKEN_KEYS), _key(row, options.label_column, _TAG_KEYS)
    # Corpora with a token per character list the spaces too, and some as empty strings.
    tokens = [values.string(each, "a token") or " " for each in row.pop(token_key)]
    is_label = (
        options.answer_key != "spans"
        and folded(tag_key) != "ner_tags"
        and not _has_one_per_token(row.get(tag_key), tokens)
    )
    tags = None if is_label else row.pop(tag_key, None)
    others = [key for key, value in row.items() if folded(key).endswith("_tags") and _has_one_per_token(value, tokens)]
    if others and not tag_key and options.answer_key == "spans":
        raise which(f'line {line}: there are no "ner_tags". Which tags give the spans?', "label_column", others)
    for key in others:
        notes["further lists of tags not kept (choose one with --label-column)"] += 1
        del row[key]

    if tags is None and options.answer_key == "spans" and any(row.get(key) for key in ("entities", "spans")):
        notes["rows whose spans are kept only as metadata, since there is no text for their offsets"] += 1
    text, extents = _text(row.pop(_key(row, None, ["text"]), None), tokens, notes)
    row["text"] = text
    plain = ReadOptions(options.answer_key, id_column=options.id_column, tag_names=options.tag_names)
    if is_label:
        if tag_key and options.label_column:
            row["label"] = row.pop(tag_key)
        record = _text_record(row, line, plain, notes)
    else:
        # Whatever else the row holds is metadata, even under a name that the native file uses.
        item = {"text": row.pop("text"), "id": row.pop(_key(row, options.id_column, ["id"]), None)}
        record = native.bare_record(item | {"meta": objects.unnested(row, "meta")}, line)
    if tags is not None:
        if len(tags := values.array(tags, shown(tag_key))) != len(tokens):
            raise RowError(f"there are {len(tokens)} tokens, but {len(tags)} tags")
        found = [_tags(each, line, options) for each in tags]
        tally(notes, SEVERAL, sum(len(each) > 1 for each in found))
        record.final = Final(of_spans(spans_of(decode(found), extents)))
    if record.id is not None:  # each split of a dataset numbers its rows from 0
        record.fallback_id = hashlib.blake2b(f"{record.id}\n{text}".encode(), digest_size=8).hexdigest()
    return record


def _has_one_per_token(tags: Any, tokens: list[str]) -> bool:
    return isinstance(tags, list) and len(tags) == len(tokens)


def _text(given: Any, tokens: list[str], notes: Counter[str]) -> tuple[str, list[Extent]]:
    if given:
        if (extents := spacing.locate(tokens, values.string(given, "the text"))) is not None:
            return given, extents
        notes["texts joined from their tokens, which differ from the text given"] += 1
    return spacing.join(tokens)


def _tags(value: Any, line: int, options: ReadOptions) -> tuple[BioTag, ...]:
    if isinstance(value, list):  # of a token in nested spans
        return tuple(tag for each in value for tag in _tags(each, line, options))
    if isinstance(value, str) and value.isascii() and value.isdecimal() and len(value) < 10:
        value = int(value)
    return checked_tags(_name_of(value, line, options).strip())


def _name_of(value: Any, line: int, options: ReadOptions) -> str:
    return name_of(value, line, options.tag_names) if type(value) is int else values.filled(value, "a tag or label")


FORMAT = Format(
    "huggingface",
    "Hugging Face",
    "jsonl",
    objects.CONTENT_TYPE,
    match,
    read,
    write,
    keeps="Finals, ready for the datasets library.",
    loses="Loses items with no final, and each person’s answers.",
)
