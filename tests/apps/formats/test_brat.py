import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.formats.records import Annotation, Final, Prediction, Record
from tests.apps.formats.chance import ROUNDS, quick
from tests.apps.formats.samples import marked, spans
from tests.apps.formats.zips import unzipped, zipped
from tests.shared_data import shared

OSLO = "T1\tLOC 0 4\tOslo\n"


def read(files, members, **options):
    return files.read(zipped(members), answer_key="spans", **options)


def test_litbank_reads_with_every_span_on_its_words(files):
    name = "exports/11_alices_adventures_in_wonderland_brat"
    members = {f"alice{suffix}": shared(name + suffix).read_bytes() for suffix in (".txt", ".ann")}
    [record] = read(files, members)
    quoted = [line.split("\t") for line in members["alice.ann"].decode().splitlines()]
    assert sorted(marked(record)) == sorted((text, place.split()[0]) for _, place, text in quoted)
    assert (record.id, len(quoted), files.notes) == ("alice", 75, {})


def test_nested_spans_stay_and_what_is_not_a_span_is_counted(files):
    lines = [
        *("T1\tLOC 0 5;16 23\tNorth America", "T2\tLOC 10 23\tSouth America", "T3\tDIR 10 15\tSouth", ""),
        *("R1\tNear Arg1:T1 Arg2:T2", "E1\tGo:T3", "A1\tSure T1", "#1\tAnnotatorNotes T1\tHm", "*\tEquiv T1 T2"),
    ]
    [record] = read(files, {"a.txt": "North and South America", "a.ann": "\r\n".join(lines)})
    assert marked(record) == [("North", "LOC"), ("South", "DIR"), ("South America", "LOC"), ("America", "LOC")]
    assert list(files.notes.values()) == [1] * 6


@pytest.mark.parametrize(
    ("text", "start"),
    [("Hi\r\nBob", 4), ("Hi\r\nBob", 3), ("Hi\nBob!", 4), ("😀 Bob", 2), ("😀 Bob", 3), ("\ufeffHi Bob", 4)],
)
def test_offsets_are_counted_in_the_way_that_fits_the_quoted_text(files, text, start):
    [record] = read(files, {"a.txt": text, "a.ann": f"T1\tPER {start} {start + 3}\tBob"})
    assert (record.text, marked(record)) == (text.lstrip("\ufeff"), [("Bob", "PER")])


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T2\tLOC 5 7\tRome", 'quotes "Rome", but the text at 5 7 is "is"'),
        ("T2\tLOC 5 70\tis", "do not lie within the text of 7 characters"),
        ("T2\tLOC five", "is not a line of brat's"),
    ],
)
def test_a_span_that_does_not_fit_is_a_bad_row_with_its_file(files, line, cause):
    [row] = read(files, {"a.txt": "Oslo is", "a.ann": OSLO + line})
    assert str(row).startswith("line 2: in a.ann: ")
    assert cause in row.cause


def test_folders_that_share_documents_are_annotators(files):
    members = {f"work/{who}/a.txt": "Oslo" for who in ("ada", "bo", "cy", "gold")}
    [record] = read(files, members | {"work/ada/a.ann": OSLO, "work/bo/a.ann": "", "work/gold/a.ann": OSLO})
    oslo = spans((0, 4, "LOC"))
    assert record == Record(
        "Oslo", "a", annotations=[Annotation("ada", oslo), Annotation("bo", spans())], final=Final(oslo)
    )


def test_folders_of_splits_are_not_annotators(files):
    rows = read(files, {"dev/1.txt": "Oslo", "dev/1.ann": OSLO, "train/1.txt": "Oslo is", "train/1.ann": OSLO})
    assert [(row.id, row.annotations, marked(row)) for row in rows] == [
        (name, [], [("Oslo", "LOC")]) for name in ("dev/1", "train/1")
    ]


def test_half_of_a_pair_is_refused_with_what_is_missing(files):
    assert "Zip them together" in files.refusal(OSLO, answer_key="spans")
    assert "not the .txt files" in files.refusal(zipped({"a.ann": OSLO}), answer_key="spans")
    assert "in b.ann: there is no .txt" in str(read(files, {"a.txt": "Oslo", "b.ann": OSLO})[0])
    assert "holds only spans" in files.refusal(zipped({"a.txt": "Oslo", "a.ann": OSLO}), answer_key="label")


def test_an_export_is_a_collection_that_brat_can_open(files):
    answer = spans((0, 9, "big city"))
    records = [
        Record("New\r\nYork", "../a b", annotations=[Annotation("Ada L", spans())], final=Final(answer)),
        Record("Rome", "con", meta={"a": 1}, prediction=Prediction("crf", spans())),
    ]
    written = unzipped(files.write(records, "brat", answer_key="spans", labels=("big city", "big_city")))
    assert "[entities]\nbig_city\nbig_city_2\n" in written.pop("annotation.conf")
    assert "big_city_2 | big city\n" in written.pop("visual.conf")
    assert written == {
        "annotators/Ada~20L/~2E.~2Fa~20b.txt": "New\r\nYork",
        "annotators/Ada~20L/~2E.~2Fa~20b.ann": "",
        "finals/~2E.~2Fa~20b.txt": "New\r\nYork",
        "finals/~2E.~2Fa~20b.ann": "T1\tbig_city_2 0 3;5 9\tNew York\n",
        "unanswered/~63on.txt": "Rome",
    }
    assert files.notes == {"metadata values not written": 1, "predictions not written": 1}


NAMES = st.text("aZ9 ./\\~%é語😀#", min_size=1, max_size=8).filter(str.strip) | st.sampled_from(
    ["README", "finals", "annotators", "x.conf", "__MACOSX"]
)


@st.composite
def records(draw):
    text = draw(st.text("ab 1;\t\r\n\u2028é😀\u0301", min_size=1, max_size=20).filter(str.strip))
    edges = st.sampled_from([at for at, each in enumerate(text) if each not in "\r\n\u2028"])
    triples = st.tuples(edges, edges, NAMES).map(lambda each: (min(each[:2]), max(each[:2]) + 1, each[2]))
    answers = st.sets(triples, max_size=3).map(lambda each: spans(*sorted(each)))
    people = draw(st.dictionaries(NAMES, answers, max_size=2))
    annotations = [Annotation(*each) for each in sorted(people.items())]
    return Record(text, draw(NAMES), annotations=annotations, final=draw(st.none() | answers.map(Final)))


@settings(quick, max_examples=ROUNDS // 2)
@given(st.lists(records(), min_size=1, max_size=3, unique_by=lambda record: record.id))
def test_export_then_import_returns_ids_texts_people_and_spans(files, given):
    content = files.write(given, "brat", answer_key="spans")
    assert not files.notes
    back = files.read(content, answer_key="spans")
    for record in back:
        record.annotations.sort(key=lambda each: each.annotator)
    assert {record.id: record for record in back} == {record.id: record for record in given}
