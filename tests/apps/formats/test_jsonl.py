import json

import pytest

from apps.formats.records import Annotation, BadRow, Final, Prediction, Record

LINE = {
    "id": "c17",
    "text": "Mira, are you coming?",
    "meta": {"site": "forum"},
    "mention": {"start": 0, "end": 4},
    "annotations": [{"annotator": "a1", "label": "address"}, {"annotator": "a2", "label": "reference"}],
    "final": {"label": "address", "source": "imported"},
    "prediction": {"tagger": "address", "label": "address", "score": 0.97},
}
RECORD = Record(
    "Mira, are you coming?",
    id="c17",
    meta={"site": "forum"},
    mention=(0, 4),
    annotations=[Annotation("a1", {"label": "address"}), Annotation("a2", {"label": "reference"})],
    final=Final({"label": "address"}),
    prediction=Prediction("address", {"label": "address"}, 0.97),
)


def test_the_native_line_is_read_and_written_without_its_defaults(files):
    assert files.read(json.dumps(LINE)) == [RECORD]
    assert json.loads(files.write([RECORD], "jsonl")) == LINE


def test_unicode_line_separators_are_text_and_are_written_escaped(files):
    records = files.read('{"text": "a\u2028b\x85c"}\n')
    assert records == [Record("a\u2028b\x85c")]
    assert files.write(records, "jsonl") == b'{"id": null, "text": "a\\u2028b\\u0085c"}\n'


def test_integers_become_strings_with_all_their_digits(files):
    (record,) = files.read('{"id": 1234567890123456789, "text": "a", "annotations": [{"annotator": 0, "label": 0}]}')
    assert (record.id, record.annotations) == ("1234567890123456789", [Annotation("0", {"label": "0"})])


def test_whole_numbers_may_have_the_point_that_a_data_frame_gives_them(files):
    records = files.read('{"id": 7.0, "text": "ab", "mention": {"start": 0.0, "end": 1.0}, "label": 2.0}')
    assert files.write(records, "jsonl").startswith(b'{"id": "7", "text": "ab", "mention": {"start": 0, "end": 1}')
    assert records[0].final == Final({"label": "2"})


@pytest.mark.parametrize(
    ("fields", "answer"),
    [
        ({"label": "x"}, {"label": "x"}),
        ({"Label ": "x"}, {"label": "x"}),
        ({"labels": []}, {"labels": []}),
        ({"spans": [{"start": 0, "end": 1, "label": 1}]}, {"spans": [{"start": 0, "end": 1, "label": "1"}]}),
        ({"annotations": [{"label": "x"}]}, {"label": "x"}),
    ],
)
def test_an_answer_without_an_annotator_is_the_final(files, fields, answer):
    assert files.read(json.dumps({"text": "a", **fields})) == [Record("a", final=Final(answer))]


def test_unknown_keys_go_to_meta_and_unknown_nested_ones_are_counted(files):
    (record,) = files.read('{"text": "a", "lang": "en", "meta": {"n": 1}, "final": {"label": "x", "why": "?"}}')
    assert record.meta == {"n": 1, "lang": "en"}
    assert files.notes == {"unknown nested fields not kept": 1}


def test_column_options_name_keys(files):
    line = '{"Body": "a", "key": 7, "who": "ann", "tag": "x", "text": "other"}'
    options = {"text_column": "body", "id_column": "key", "label_column": "tag"}
    assert files.read(line, annotator_column="who", **options) == [
        Record("a", "7", {"text": "other"}, annotations=[Annotation("ann", {"label": "x"})])
    ]
    (record,) = files.read(line, annotator_columns=("who",), answer_key="labels", **options)
    assert (record.annotations, record.final) == ([Annotation("who", {"labels": ["ann"]})], Final({"labels": ["x"]}))


def test_a_named_key_must_be_on_some_line(files):
    content = '{"text": "a"}\n{"text": "b", "tag": "x"}\n'
    assert [row.final for row in files.read(content, label_column="tag")] == [None, Final({"label": "x"})]
    assert '"tga" that --label-column' in files.refusal(content, label_column="tga")


FAULTS = [
    ('{"text": "a"', "not valid JSON"),
    ('{"text": "a", }', "a comma comes before the closing bracket at character 15"),
    ("```", "no comments or Markdown fences"),
    ("[1]", "must be a JSON object"),
    ('{"body": "a"}', "--text-column"),
    ('{"text": " "}', "the text is blank"),
    ('{"text": 5}', "must be a string"),
    *(
        ('{"text": "abc", ' + fields + "}", cause)
        for fields, cause in [
            ('"text": "b"', '"text" appears twice'),
            ('"meta": {"k": ["\\u0000"]}', "NUL"),
            ('"meta": {"\\ud800": 1}', "lone surrogate"),
            ('"meta": []', "meta must be a JSON object"),
            ('"meta": {"k": 1}, "k": 2', "another in meta"),
            ('"k": NaN', "not a finite number"),
            ('"k": 1e999', "not a finite number"),
            ('"k": ' + "9" * 5000, "digits"),
            ('"k": ' + "[" * 60 + "]" * 60, "nested"),
            ('"k": ' + "[" * 100_000, "nested"),
            ('"id": 1.2345678901234568e18', "the id must be a string"),
            ('"id": 1.5', "the id must be a string"),
            ('"id": "' + "x" * 201 + '"', "the limit is 200"),
            ('"label": "x", "annotator": "' + "x" * 151 + '"', "the limit is 150"),
            ('"label": true', "must be a string"),
            ('"labels": "x"', "must be a list"),
            ('"label": "x", "final": {"label": "y"}', "another final"),
            ('"mention": {"start": false, "end": 1}', "must be an integer"),
            ('"mention": {"start": 1, "end": 1}', "start before it ends"),
            ('"mention": {"start": 0, "end": 4}', "outside the text"),
            ('"spans": [{"start": -1, "end": 1, "label": "x"}]', "outside the text"),
            ('"final": {"label": "x", "labels": []}', "exactly one"),
            ('"final": {"label": "x", "source": "model"}', "must be one of"),
            ('"prediction": {"label": "x", "score": ' + "9" * 400 + "}", "finite number"),
            ('"annotations": [{"annotator": "a"}]', "exactly one"),
            ('"annotations": [{"annotator": 1, "label": "x"}, {"annotator": "1", "label": "x"}]', "appears twice"),
            ('"annotations": [{"annotator": "a", "label": "x", "at": "01/02/2024"}]', "ISO 8601"),
            ('"adjudication": {"by": "a", "outcome": []}', "must be one of"),
            ('"comments": [{"by": "a", "text": "b", "flag": "red"}]', "must be one of"),
        ]
    ),
]


@pytest.mark.parametrize(("line", "cause"), FAULTS, ids=[cause for _, cause in FAULTS])
def test_a_faulty_line_is_named_with_its_cause_and_reading_goes_on(files, line, cause):
    _, bad, last = files.read(f'{{"text": "first"}}\n\n{line}\n{{"text": "last"}}\n')
    assert isinstance(bad, BadRow)
    assert cause in bad.cause
    assert (bad.line, last.line, last.text) == (3, 4, "last")
