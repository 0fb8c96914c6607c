"""An example as a record. Its offsets count code points, as Python does."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from apps.core.spans import Span
from apps.formats import native, objects, values
from apps.formats.answers import checked_span, of_spans
from apps.formats.conll import spacing
from apps.formats.conll.tags import checked_tags, decode, spans_of
from apps.formats.documents import JsonEntry
from apps.formats.layers import which
from apps.formats.objects import JsonRow
from apps.formats.prodigy.reader import item_of
from apps.formats.prodigy.tasks import read_task
from apps.formats.quotations import require_quoted
from apps.formats.records import BadRow, FormatError, ReadOptions, Record, tally
from apps.formats.source import Source
from apps.formats.spacy.examples import END_KEYS, SPAN_KEYS, START_KEYS, examples
from apps.formats.values import RowError, listed, shown

_LABEL_KEYS = ("label", "label_", "type", "entity", "entity_group", "tag")
_ANALYSIS = ("tokens", "sents", "words", "spaces", "heads", "deps", "pos", "lemmas", "sent_starts", "brackets", "links")
_SAMPLE_SIZE = 200


def read(source: Source, options: ReadOptions, notes: Counter[str]) -> Iterator[Record | BadRow]:
    if options.annotator_columns:
        raise FormatError("spaCy's examples have no column for each annotator. Leave out --annotator-columns.")
    first = islice(examples(source, Counter()), _SAMPLE_SIZE)
    sample = [each.value for each in first if isinstance(each, JsonEntry) and isinstance(each.value, dict)]
    group = _choose_group(sample, options)

    def record(row: JsonRow, line: int) -> Record:
        return _record(row, line, group, options, notes)

    return objects.read_each(examples(source, notes), record)


def _take_groups(row: JsonRow, named: str | None) -> dict[str, Any]:
    """Remove the row's lists of spans: its entities, and each of a document's span groups."""
    groups = {
        key: objects.take(row, key) for key in (*SPAN_KEYS, *filter(None, [named])) if objects.key_named(key, row)
    }
    spans = row.pop("spans", None)
    groups |= spans if isinstance(spans, dict) else {"spans": spans} if spans is not None else {}
    return {name: given for name, given in groups.items() if given is not None}


def _choose_group(sample: list[JsonRow], options: ReadOptions) -> str | None:
    """None where the first examples leave it open."""
    groups = [_take_groups(dict(row), options.label_column) for row in sample]
    names = dict.fromkeys(name for each in groups for name in each)
    if named := options.layer or options.label_column:
        if (name := objects.key_named(named, names)) is None:
            raise FormatError(f"The examples have no spans under {shown(named)}. They have {listed(names) or 'none'}.")
        return name
    filled = [name for name in names if any(each.get(name) for each in groups)]
    if len(filled) > 1 and options.answer_key == "spans":
        raise which("The examples have several groups of spans. Which is the answer?", "layer", filled)
    return next(iter(filled), None)


def _record(row: JsonRow, line: int, group: str | None, options: ReadOptions, notes: Counter[str]) -> Record:
    sentences = row.pop("sentences") if objects.only_objects(row.get("sentences")) else None
    tagged = _from_tokens(row, sentences, notes) if sentences else None
    text = values.filled(row.pop(objects.text_key(row, options.text_column)), "the text")
    groups, categories = _take_groups(row, options.label_column), _categories(row.pop("cats", None))
    analysis = {key: row.pop(key) for key in _ANALYSIS if isinstance(row.get(key), list | dict)}
    tally(notes, "examples whose tokens, sentences or links were not kept", any(analysis.values()))
    id, who = objects.take(row, options.id_column or "id"), objects.take(row, options.annotator_column or "annotator")
    meta = objects.unnested(row, "meta")
    if options.answer_key != "spans" and (categories or not (groups or tagged)):
        tally(notes, "spans not kept, since the project takes labels", sum(map(_count, [*groups.values(), tagged])))
        task = {"text": text, "id": id, "meta": meta, "cats": categories, "_annotator_id": who}
        plain = ReadOptions(answer_key=options.answer_key)
        return item_of([read_task(task, line, plain, notes)], plain, notes)
    tally(notes, "examples whose categories were not kept, since the project takes spans", bool(categories))
    name = group or next((name for name, given in groups.items() if given), next(iter(groups), ""))
    spans = tagged
    if (given := groups.pop(name, None)) is not None and (given or not tagged):
        spans = [_span(each, text, analysis.get("tokens"), notes) for each in values.array(given, shown(name))]
    for other, given in groups.items():
        tally(notes, f"spans under {shown(other)} not kept (--layer chooses them)", _count(given))
    if spans is not None and options.annotator_column and who in (None, ""):
        raise RowError(f"the line has an answer, but no annotator under {shown(options.annotator_column)}")
    answers = [] if spans is None else [{"annotator": who, **of_spans(spans)}]
    return native.to_record({"text": text, "id": id, "meta": meta, "annotations": answers}, line, notes)


def _count(spans: Any) -> int:
    return len(spans) if isinstance(spans, list) else 0


def _categories(given: Any) -> Any:
    """spaCy 2 lists them."""
    if isinstance(given, list):
        cats = values.mappings(given, '"cats"', "a category")
        return {values.name(each.get("label"), "a category"): each.get("value") for each in cats} or None
    return given or None


def _span(given: Any, text: str, tokens: Any, notes: Counter[str]) -> Span:
    match given:
        case dict():
            start, end = (next((given[key] for key in keys if key in given), None) for keys in (START_KEYS, END_KEYS))
            label, quoted = next((given[key] for key in _LABEL_KEYS if given.get(key)), None), given.get("text")
            tally(notes, "links of spans not kept", bool(given.get("kb_id")))
        case [str(quoted), start, end, label]:  # as a loop over `doc.ents` prints them
            pass
        case [start, end, label, *more]:
            quoted = None
            tally(notes, "spans whose further values were not kept", bool(more))
        case _:
            raise RowError(f"a span must be [start, end, label], not {shown(given)}")
    span = checked_span(start, end, label, text)
    require_quoted(text, span.start, span.end, quoted)
    if quoted is None and _count(tokens) >= span.end and isinstance(tokens[0], str):
        extents = spacing.locate([str(each) for each in tokens], text) or [(span.start, span.end)]
        if span.start not in dict(extents) or span.end not in dict(extents).values():
            raise RowError(f"the span {span.start} to {span.end} cuts a token; offsets count characters, not tokens")
    return span


def _from_tokens(row: JsonRow, sentences: Any, notes: Counter[str]) -> list[Span] | None:
    """The spans that a paragraph's tokens are tagged with. It gains a text if it has none that fits them."""
    sentences = values.mappings(sentences, "the sentences", "a sentence")
    tokens = [token for each in sentences for token in values.mappings(each.get("tokens"), "the tokens", "a token")]
    if not any("orth" in token for token in tokens):
        row["sentences"] = sentences
        return None
    words = [values.string(token.get("orth"), 'a token\'s "orth"') or " " for token in tokens]
    text = row.get("text")
    if not isinstance(text, str) or (extents := spacing.locate(words, text)) is None:
        tally(notes, "texts joined from their tokens, which differ from the text given", bool(text))
        row["text"], extents = spacing.join(words)
        row.pop("entities", None)  # the same spans again, by offsets into the other text
    tags = [values.string(token.get("ner") or "-", 'a token\'s "ner"') for token in tokens]
    if "-" in tags:  # spaCy's mark for a token that nobody has judged
        tally(notes, "paragraphs read without their tags, since some are missing", set(tags) != {"-"})
        return None
    return spans_of(decode(map(checked_tags, tags)), extents)
