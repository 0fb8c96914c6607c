"""What each export keeps of any item, and that it counts the rest."""

import csv
import io
import json
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from apps.formats.records import ANSWER_KEYS, Adjudication, Annotation, Comment, Final, Prediction, Record
from tests.apps.formats.chance import projects

PROJECTS = list(projects())
UNTOLD = {"adjudication": None, "comments": [], "round": None}


def counted(item):
    return [each for each in item.annotations if not each.late]


def held_by_a_table(item):
    meta = {k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in item.meta.items() if v != ""}
    annotations = [Annotation(each.annotator, each.answer) for each in counted(item)]
    return replace(
        item, annotations=annotations, meta=meta, final=item.final and replace(item.final, gold=False), **UNTOLD
    )


def held_by_label_studio(item):
    annotations = [
        Annotation(each.annotator, each.answer, each.at, late=each.late, seconds=each.seconds)
        for each in item.annotations
    ]
    return replace(item, annotations=annotations, final=item.final and replace(item.final, set_apart=False), **UNTOLD)


def held_by_prodigy(item):
    def to_the_second(at):
        return at and ("2024-05-17T09:30:00+00:00" if at.endswith("Z") else "2024-05-17T04:00:00+00:00")

    annotations = [Annotation(each.annotator, each.answer, to_the_second(each.at)) for each in counted(item)]
    return replace(
        item, annotations=annotations, final=item.final and Final(item.final.answer), prediction=None, **UNTOLD
    )


def held_by_parquet(item):
    def in_utc(part):
        return part and replace(part, at=part.at and datetime.fromisoformat(part.at).astimezone(UTC).isoformat())

    return replace(
        item,
        meta={key: value for key, value in item.meta.items() if value is not None},
        annotations=[in_utc(replace(each, sent_back=list(map(in_utc, each.sent_back)))) for each in item.annotations],
        adjudication=in_utc(item.adjudication),
        comments=list(map(in_utc, item.comments)),
    )


def written(files, format, key, items):
    annotators = tuple(sorted({each.annotator for item in items for each in item.annotations}))
    meta_keys = tuple(sorted({name for item in items for name in item.meta}))
    layout = {"annotators": annotators, "meta_keys": meta_keys, "all_meta": [item.meta for item in items]}
    return files.write(items, format, answer_key=key, has_mentions=True, **layout)


@pytest.mark.parametrize(
    ("format", "held"),
    [
        ("jsonl", replace),
        ("doccano", replace),
        ("csv", held_by_a_table),
        ("label-studio", held_by_label_studio),
        ("prodigy", held_by_prodigy),
    ],
)
def test_an_export_reads_again_with_no_options(files, format, held):
    for key, items in PROJECTS:
        content = written(files, format, key, items)
        assert format != "jsonl" or not files.notes
        assert files.read(content, answer_key="label" if format == "csv" else key) == list(map(held, items))


@pytest.mark.parametrize("key", ANSWER_KEYS)
def test_a_parquet_export_reads_again_with_no_options(files, key):
    """In one file, since each reading starts a process."""
    items = [item for its_key, items in PROJECTS if its_key == key for item in items]
    content = written(files, "parquet", key, items)
    empty = sum(value is None for item in items for value in item.meta.values())
    assert files.notes["empty metadata values not written"] == empty > 0
    assert files.read(content) == list(map(held_by_parquet, items))


def test_no_cell_of_a_csv_export_is_a_formula(files):
    for key, items in PROJECTS:
        for row in csv.reader(io.StringIO(written(files, "csv", key, items).decode(), newline="")):
            for cell in row:
                assert not cell.lstrip().startswith(("=", "+", "-", "@")) or cell[1:].replace(".", "", 1).isdigit()


def test_prodigys_tokens_spell_the_text(files):
    items = [item for key, items in PROJECTS if key == "spans" for item in items]
    for row in map(json.loads, files.write(items, "prodigy", answer_key="spans").splitlines()):
        assert "".join(token["text"] + " " * token["ws"] for token in row["tokens"]) == row["text"]


DETAILS = "pre-label, revision, calibration and third, sent back, rounds, comments"
ALL_BUT_FINALS = "metadata, mentions, annotations not, sources, gold, predictions, rulings, comments, rounds"


@pytest.mark.parametrize(
    ("format", "lost"),
    [
        ("label-studio", f"{DETAILS}, rulings"),
        ("prodigy", f"{DETAILS}, rulings, late, durations, sources, gold, predictions"),
        ("csv", f"{DETAILS}, adjudicators' names, late, durations, times, gold"),
        ("brat", f"{DETAILS}, rulings, late, durations, sources, gold, predictions, times, metadata, mentions"),
        ("conll", ALL_BUT_FINALS),
        ("huggingface", ALL_BUT_FINALS),
    ],
)
def test_every_part_that_is_not_written_is_counted(files, format, lost):
    answer = {"spans": []}
    full = Annotation("a", answer, "2024-05-17", {"tagger": "t", **answer}, False, "third", 2, 1.5, answer)
    item = Record(
        "Hi", "1", {"k": "v"}, (0, 1), [full, Annotation("b", answer, late=True)], Final(answer, "single", gold=True)
    )
    item.prediction, item.adjudication = Prediction("t", answer), Adjudication("c", "settled")
    written(files, format, "spans", [replace(item, comments=[Comment("a", "Hm")], round=1)])
    said = [note for note in files.notes if note.endswith("not written")]
    assert sorted(note for words in lost.split(", ") for note in said if words in note) == sorted(said)
    assert len(said) == len(lost.split(", "))
