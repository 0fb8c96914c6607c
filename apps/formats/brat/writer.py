"""A collection that brat can open: a folder for each annotator, one for finals and one for unanswered items."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from apps.formats import losses
from apps.formats.answers import spans_in
from apps.formats.brat import names
from apps.formats.losses import Field
from apps.formats.packing import zipped
from apps.formats.records import Answer, Layout, Record

# An .ann line cannot hold a line end, so brat wants a fragment for each line of a span.
_WITHIN_A_LINE = re.compile("[^\n\r\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")


def write(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[bytes]:
    return zipped((path, content.encode()) for path, content in _files(records, layout, notes))


def _files(records: Iterable[Record], layout: Layout, notes: Counter[str]) -> Iterator[tuple[str, str]]:
    types = names.TypeNames(layout.labels)
    for number, record in enumerate(records, 1):
        name = names.file_name(record.id or f"item-{number}")
        if record.id and names.original(name) != record.id:
            notes["ids changed to fit a file's name"] += 1
        if record.text.startswith("\ufeff"):
            notes["texts that begin with a byte-order mark, which readers drop"] += 1
        losses.count(record, notes, kept=[Field.ANNOTATIONS])
        answers = {
            f"{names.ANNOTATORS}/{names.file_name(each.annotator)}": each.answer
            for each in record.annotations
            if not each.late
        }
        if record.final:
            answers[names.FINALS] = record.final.answer
        for folder, answer in answers.items():
            yield f"{folder}/{name}.txt", record.text
            yield f"{folder}/{name}.ann", "".join(_lines(answer, record.text, types, notes))
        if not answers:
            # With no .ann, since an empty one is the answer "no spans".
            yield f"{names.UNANSWERED}/{name}.txt", record.text
    yield names.CONFIGURATION, _annotation_conf(types)
    yield "visual.conf", _visual_conf(types)


def _lines(answer: Answer, text: str, types: names.TypeNames, notes: Counter[str]) -> Iterator[str]:
    for number, span in enumerate(spans_in(answer), 1):
        pieces = list(_WITHIN_A_LINE.finditer(text, span.start, span.end))
        if not pieces:
            notes["spans of nothing but line ends left out"] += 1
            continue
        if (pieces[0].start(), pieces[-1].end()) != (span.start, span.end):
            notes["spans trimmed of a line end at their edge"] += 1
        offsets = ";".join(f"{piece.start()} {piece.end()}" for piece in pieces)
        yield f"T{number}\t{types.of(span.label)} {offsets}\t{' '.join(piece[0] for piece in pieces)}\n"


def _annotation_conf(types: names.TypeNames) -> str:
    respelled = [(kind, label) for label, kind in types.by_label.items() if kind != label]
    lines = [
        *(f"{names.LABEL_COMMENT}{kind} {json.dumps(label)}" for kind, label in respelled),
        *("[entities]", *types.by_label.values(), ""),
        *("[relations]", "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>", ""),
        *("[events]", "", "[attributes]", ""),
    ]
    return "\n".join(lines)


def _visual_conf(types: names.TypeNames) -> str:
    shown = [f"{kind} | {' '.join(label.replace('|', '/').split())}" for label, kind in types.by_label.items()]
    return "\n".join(["[labels]", *shown, "", "[drawing]", ""])
