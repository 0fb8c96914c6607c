import json
from collections import Counter
from functools import partial

from apps.formats import jsonl, losses, native, plugins
from apps.formats.records import Layout, ReadOptions

FIRST, SECOND = {"tagger": "a", "label": "yes"}, {"tagger": "b", "label": "no", "score": 0.5}


def read(**row):
    return jsonl.to_record({"id": "1", "text": "Hello", **row}, 1, ReadOptions(), Counter())


def test_the_first_of_several_predictions_is_the_prelabel_unless_the_line_names_one():
    assert native.from_record(read(predictions=[FIRST, SECOND]))["prediction"] == FIRST
    written = native.from_record(read(prediction=SECOND, predictions=[FIRST, SECOND]))
    assert (written["prediction"], written["predictions"]) == (SECOND, [SECOND, FIRST])


def test_another_programs_predictions_stay_metadata():
    assert read(predictions=[0.1, 0.9]).meta == {"predictions": [0.1, 0.9]}


def test_a_format_with_room_for_one_prediction_counts_the_rest():
    notes = Counter()
    losses.count(read(predictions=[FIRST, SECOND]), notes, kept=[losses.Field.PREDICTION])
    assert notes == {"predictions beside the pre-label not written": 1}


def test_a_plugin_that_writes_predictions_gets_one_that_is_not_shown():
    given = plugins.Format(
        title="Odd", extension="odd", kinds=["label"], read=list, write=partial(map, json.dumps), writes=["prediction"]
    )
    record, notes = read(predictions=[FIRST, SECOND]), Counter()
    record.is_unshown = True
    [line] = plugins.adapt(given, "odd", "odd 1.0").write([record], Layout(), notes)
    assert json.loads(line) == {"text": "Hello", "prediction": FIRST}
    assert notes == {"predictions beside the pre-label not written": 1}
