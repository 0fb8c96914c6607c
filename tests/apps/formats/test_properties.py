import csv
import io
import json
from contextlib import suppress
from dataclasses import replace

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from apps.formats import native
from apps.formats.records import ANSWER_KEYS, Adjudication, Annotation, Comment, Final, FormatError, Prediction, Record
from apps.formats.roster import read_roster

quick = settings(
    derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)

strings = st.text(st.sampled_from("aA1é😀 ,;|\t\r\n\"'=+-@[]{\\\x1a\x85\u2028\ufeff"), max_size=6)
names = strings.filter(str.strip)
times = st.sampled_from([None, "2024-05-17T09:30:00Z", "2024-05-17T09:30:00.250000+05:30"])
numbers = st.floats(allow_nan=False, allow_infinity=False)


def json_values(keys):
    return st.recursive(
        st.none() | st.booleans() | st.integers() | numbers | strings,
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=4),
        max_leaves=6,
    )


ANSWERS = {
    "label": names,
    "labels": st.lists(names, max_size=3),
    "spans": st.lists(st.fixed_dictionaries({"start": st.just(0), "end": st.just(1), "label": names}), max_size=2),
}


def records(key):
    answers = st.fixed_dictionaries({key: ANSWERS[key]})
    prelabels = st.none() | answers.map(lambda answer: {"tagger": "t", **answer, "score": 0.0})
    annotations = st.builds(Annotation, names, answers, times, prelabels, st.booleans())
    outcomes, reasons = st.sampled_from(native.OUTCOMES), st.sampled_from(native.REASONS)
    record = st.builds(
        Record,
        text=names,
        id=st.none() | names,
        meta=st.dictionaries(strings, json_values(strings), max_size=2),
        mention=st.sampled_from([None, (0, 1)]),
        annotations=st.lists(annotations, max_size=2, unique_by=lambda each: each.annotator),
        final=st.none() | st.builds(Final, answers, st.sampled_from(native.SOURCES), st.booleans()),
        prediction=st.none()
        | st.builds(Prediction, names, answers, st.none() | numbers, st.sampled_from([None, 0, 3])),
        adjudication=st.none() | st.builds(Adjudication, names, outcomes, reasons, strings, times),
        comments=st.lists(st.builds(Comment, names, strings, times, st.sampled_from([None, "open"])), max_size=1),
    )
    return st.tuples(st.just(key), st.lists(record, min_size=1, max_size=3))


projects = st.one_of(*map(records, ANSWER_KEYS))


@quick
@given(projects)
def test_jsonl_written_then_read_loses_nothing(files, project):
    _, items = project
    assert files.read(files.write(items, "jsonl")) == items
    assert not files.notes


@quick
@given(projects)
def test_csv_written_then_read_with_no_options_keeps_what_a_table_holds(files, project):
    key, items = project
    annotators = tuple(sorted({each.annotator for item in items for each in item.annotations}))
    meta_keys = tuple(sorted({name for item in items for name in item.meta}))
    content = files.write(items, "csv", answer_key=key, has_mentions=True, annotators=annotators, meta_keys=meta_keys)

    def held(item):
        counted = [Annotation(each.annotator, each.answer) for each in item.annotations if not each.late]
        meta = {
            k: v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for k, v in item.meta.items() if v != ""
        }
        annotations = sorted(counted, key=lambda each: each.annotator)
        return replace(item, annotations=annotations, meta=meta, adjudication=None, comments=[])

    assert files.read(content) == [held(item) for item in items]
    for row in csv.reader(io.StringIO(content.decode(), newline="")):
        for cell in row:
            assert not cell.lstrip().startswith(("=", "+", "-", "@")) or cell[1:].replace(".", "", 1).isdigit()


@quick
@given(st.lists(st.tuples(names, names), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_what_the_standard_library_writes_is_read_cell_for_cell(files, rows, delimiter):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows([("text", "site"), *rows])
    assert [(row.text, row.meta["site"]) for row in files.read(buffer.getvalue())] == rows


PIECES = b'text id label name mention start end , ; | " "" { } [ ] : 1 a \xff\xfe \xef\xbb\xbf \xe9 \x00'.split()
soup = st.lists(st.sampled_from([*PIECES, b"\n", b"\r", b"\t", b" ", b"text,label\n", b'{"text":']), max_size=25)
KEYS = st.sampled_from([*native.KEYS, *ANSWER_KEYS, "annotator", "start", "end", "by", "at", "score", "source"])
objects = st.dictionaries(KEYS, json_values(KEYS), max_size=2).map(
    lambda row: json.dumps({"text": "ab"} | row).encode()
)


@settings(quick, max_examples=400)
@given(
    st.binary(max_size=60) | soup.map(b"".join) | objects,
    st.sampled_from([None, "jsonl", "csv", "text"]),
    st.sampled_from(ANSWER_KEYS),
)
def test_any_bytes_give_records_or_a_clear_error(files, content, format, key):
    try:
        rows = files.read(content, format, answer_key=key)
    except FormatError as error:
        said = str(error).encode()
    else:
        said = files.write([row for row in rows if isinstance(row, Record)], "jsonl")
        said += "".join(str(row) for row in rows if not isinstance(row, Record)).encode()
    assert said
    assert b"\x00" not in said
    with suppress(FormatError):
        assert read_roster(files.path)
