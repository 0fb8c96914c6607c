"""Records to send through another tool's format, and damaged copies of its files."""

import copy
import json

from hypothesis import strategies as st

from apps.formats import native
from apps.formats.records import Annotation, BadRow, Final, FormatError, Prediction, Record
from tests.apps.formats.test_properties import json_values, names, strings, times

JUNK = [None, True, 0, -1, 1, 3, 10**30, 0.5, "", " ", "text", "😀", [], [[]], [None], [{}], {}, {"choices": 1}]


def spans(*triples):
    return {"spans": [{"start": start, "end": end, "label": label} for start, end, label in triples]}


def answers_of(record):
    return {each.annotator: each.answer for each in record.annotations}


@st.composite
def records(draw, key):
    text = draw(st.text(st.sampled_from("an😀 \\\r\n\u2028"), min_size=1, max_size=8).filter(str.strip))
    extents = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    given = {
        "label": names,
        "labels": st.lists(names, max_size=3, unique=True),
        "spans": st.lists(st.builds(lambda at, label: spans((*at, label))["spans"][0], extents, names), max_size=3),
    }
    answers = st.fixed_dictionaries({key: given[key]})
    annotations = st.builds(Annotation, names, answers, times, late=st.booleans(), seconds=st.sampled_from([None, 2.5]))
    keys = strings | st.sampled_from(["id", "text", "label", "mention", "meta", "annotator", "doubleread"])
    return Record(
        text,
        id=draw(names),
        meta=draw(st.dictionaries(keys, json_values(keys), max_size=2)),
        mention=draw(st.none() | extents),
        annotations=draw(st.lists(annotations, max_size=3, unique_by=lambda each: each.annotator)),
        final=draw(st.none() | st.builds(Final, answers, st.sampled_from(native.SOURCES), gold=st.booleans())),
        prediction=draw(
            st.none() | st.builds(Prediction, names, answers, st.sampled_from([None, 0.0]), st.sampled_from([None, 3]))
        ),
    )


def damaged(rows, random):
    rows = copy.deepcopy(rows)
    for _ in range(random.randint(1, 3)):
        holder, key = random.choice(list(_places(rows)))
        if isinstance(holder, dict) and random.random() < 0.3:
            del holder[key]
        else:
            holder[key] = copy.deepcopy(random.choice(JUNK))
    return json.dumps(rows)


def _places(value):
    for key in list(value) if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from _places(value[key])


def assert_items_or_a_clear_error(files, content, **options):
    try:
        rows = files.read(content, **options)
    except FormatError as error:
        assert str(error)
        return
    for row in rows:
        if isinstance(row, BadRow):
            assert row.cause
        else:
            native.to_record(json.loads(json.dumps(native.from_record(row))), 1, files.notes)
