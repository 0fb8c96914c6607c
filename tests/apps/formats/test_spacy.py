import json

import pytest

from apps.formats.records import Final
from tests.apps.formats.samples import answers_of, marked, spans
from tests.apps.formats.test_conll_reading import read, sentences

TEXT = "😀 Mira left Oslo."
TRIPLES = [[2, 6, "PER"], [12, 16, "LOC"]]
OBJECTS = [{"start": start, "end": end, "label": label} for start, end, label in TRIPLES]
PAIRS = [[TEXT, {"entities": TRIPLES}], ["Rain.", {"entities": []}]]
RIGHT = [(TEXT, [("Mira", "PER"), ("Oslo", "LOC")]), ("Rain.", [])]


def lines(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def both(key, given, **more):
    return [{"text": TEXT, key: given, **more}, {"text": "Rain.", key: [], **more}]


def paragraph(raw, words, tags):
    tokens = [{"orth": word, "ner": tag} for word, tag in zip(words.split(), tags.split(), strict=True)]
    return {"raw": raw, "sentences": [{"tokens": tokens, "brackets": []}], "cats": []}


PARAGRAPHS = [paragraph(TEXT, "😀 Mira left Oslo .", "O U-PER O U-LOC O"), paragraph("Rain.", "Rain .", "O O")]
SHAPES = {
    "triples": lines(*both("entities", TRIPLES)),
    "objects": json.dumps(both("entities", OBJECTS), indent=1),
    "quoted": lines(*both("entities", [["Mira", 2, 6, "PER"], ["Oslo", 12, 16, "LOC"]])),
    "triples as spans": lines(*both("spans", TRIPLES)),
    "documents": lines(*both("ents", OBJECTS, tokens=[{"id": 0}], sents=[], cats={"news": 1}, spans={})),
    "span groups": lines({"text": TEXT, "ents": [], "spans": {"sc": OBJECTS}}, {"text": "Rain.", "spans": {"sc": []}}),
    "nested": lines(*({"text": text, "annotations": more} for text, more in PAIRS)),
    "pairs": json.dumps(PAIRS),
    "indented pairs": json.dumps(PAIRS, indent=2),
    "a pair on each line": lines(*PAIRS),
    "NER Annotator": json.dumps({"classes": ["PER"], "annotations": [None, *PAIRS, ["\r", {"entities": []}]]}),
    "wrapped pairs": json.dumps({"data": PAIRS}, indent=2),
    "spaCy 2": json.dumps([{"id": 0, "paragraphs": PARAGRAPHS}]),
    "Python": f"# names\nTRAIN_DATA = [\n  {tuple(PAIRS[0])},\n  {tuple(PAIRS[1])},\n]\n",
    "printed": str([tuple(pair) for pair in PAIRS]),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_spans(files, shape):
    assert sentences(files, SHAPES[shape]) == RIGHT


def test_an_id_an_annotator_and_metadata_are_kept(files):
    [item] = read(
        files, lines({"id": 7, "body": TEXT, "ents": OBJECTS, "annotator": "ada", "site": "a"}), text_column="body"
    )
    assert (item.id, item.meta, answers_of(item)) == ("7", {"site": "a"}, {"ada": spans(*map(tuple, TRIPLES))})


def test_several_groups_of_spans_are_asked_about(files):
    content = lines({"text": TEXT, "ents": OBJECTS[:1], "spans": {"places": OBJECTS[1:]}})
    assert "--layer places" in files.refusal(content, answer_key="spans")
    assert marked(read(files, content, layer="places")[0]) == [("Oslo", "LOC")]
    assert files.notes == {'spans under "ents" not kept (--layer chooses them)': 1}


@pytest.mark.parametrize(
    "content",
    [
        json.dumps([["Fine", {"cats": {"good": 1, "bad": 0}}]]),
        lines({"text": "Fine", "ents": [], "spans": {}, "cats": {"good": 1.0, "bad": 0.0}}),
    ],
)
def test_categories_are_the_answer_where_a_project_takes_labels(files, content):
    assert files.read(content)[0].final == Final({"label": "good"})


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"entities": [[2, 60, "PER"]]}, "lies outside"),
        ({"entities": [{"start": 2, "end": 5, "label": "PER", "text": "Mira"}]}, 'covers "Mir", but says "Mira"'),
        ({"entities": [[1, 2, "PER"]], "tokens": ["😀", "Mira", "left", "Oslo", "."]}, "not tokens"),
    ],
)
def test_offsets_that_do_not_fit_make_a_bad_row(files, fields, cause):
    assert cause in read(files, lines({"text": TEXT} | fields))[0].cause


def test_python_is_never_run(files):
    bad, good = read(files, "[('a', {'entities': list()}),\n('b', {'entities': []})]")
    assert (bad.line, good.text) == (1, "b")
    assert "more than lists" in files.refusal("[('a', {'entities': []})]\nprint()", answer_key="spans")


@pytest.mark.parametrize(
    ("row", "answer_key", "format"),
    [
        ({"entities": {"hashtags": []}}, "spans", "jsonl"),
        ({"entities": TRIPLES}, "label", "jsonl"),
        ({"entities": TRIPLES, "final": {"spans": []}}, "spans", "jsonl"),
        ({"entities": [], "relations": []}, "spans", "doccano"),
    ],
)
def test_other_tools_keep_their_files(files, row, answer_key, format):
    assert files.detect(lines({"text": TEXT} | row), answer_key=answer_key) == format
