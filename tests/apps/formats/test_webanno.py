import json
import re

from hypothesis import given
from hypothesis import strategies as st

from tests.apps.formats.chance import quick
from tests.apps.formats.samples import marked
from tests.apps.formats.zips import zipped
from tests.shared_data import shared

ENTITY = "#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value"


def tsv(*lines, layers=(ENTITY,)):
    """Rows are given with spaces for tabs."""
    body = ["\n" + line if line.startswith("#") else line.replace(" ", "\t") + "\t" for line in lines]
    return "\n".join(["#FORMAT=WebAnno TSV 3.3", *layers, "", *body, ""])


def read(files, content, **options):
    return files.read(content, answer_key="spans", **options)


def copy(first="_", second="_", third="_"):
    return tsv(
        *("#Text=New", f"1-1 0-3 New {first}", "#Text=York", f"2-1 4-8 York {second}"),
        *("#Text=Bo", f"3-1 9-11 Bo {third}"),
    )


def test_the_letter_reads_with_its_stacked_and_sub_token_spans(files):
    content = shared("exports/webanno-3.3.tsv").read_bytes()
    [record] = read(files, content)
    assert marked(record)[3:] == [
        *(("10. März 1832", "DATEletter"), ("Intelligenzblätter", "LIT"), ("Intelligenzblättern", "LIT")),
        *(("Bernhard", "per-mentioned"), ("Bernhardischen Suidas", "LIT"), ("Scriptores hist., August", "LIT")),
    ]
    assert files.notes["spans of the layer Tex left out (--layer chooses the layer)"] == 1
    assert [marked(row) for row in read(files, content, layer="tex")] == [
        [],
        [("(Zettel an den Brief geklebt)", "ANN")],
    ]


def test_the_sample_whose_text_lines_do_not_fit_is_rebuilt_from_its_tokens(files):
    [record] = read(files, shared("exports/webanno-multi-sentence.tsv").read_bytes())
    assert marked(record) == [("annotation-begin annotation-end", "ANNO")]


def test_offsets_count_utf16_units_and_escapes_are_undone(files):
    rows = ["1-1 7-9 😀 _", r"1-2 10-13 a\_b x\|y\[1\]|\*[2]", r"1-3 14-15 \\ \*[2]"]
    [record] = read(files, tsv(r"#Text=😀 a_b\t\\", *rows))
    assert marked(record) == [("a_b", "x|y[1]"), ("a_b\t\\", "*")]


def test_neighbours_without_a_number_are_separate_and_parts_of_tokens_are_exact(files):
    rows = ["1-1 0-2 Bo PER", "1-2 3-5 Cy PER", "1-3 6-11 plays _", "1-3.1 6-10 play *", "1-3.2 11-11  END"]
    [record] = read(files, tsv("#Text=Bo Cy plays", *rows))
    assert marked(record) == [("Bo", "PER"), ("Cy", "PER"), ("play", "NamedEntity")]
    assert files.notes["spans of no characters left out"] == 1


def test_several_layers_need_a_choice_and_the_others_are_counted(files):
    layers = ("#T_SP=my.Mood|kind|force", "#T_SP=my.Topic|", "#T_CH=my.Ref|referenceType|referenceRelation")
    layers += ("#T_RL=my.Link|type|BT_my.Mood",)
    content = tsv(
        "#Text=a b", "1-1 0-1 a glad high *[1] x[1] *->1-1 _ _", "1-2 2-3 b _ _ *[1] _ _ why 1-1", layers=layers
    )
    offered = re.findall(r"--layer (\S+)", files.refusal(content, answer_key="spans"))
    assert [marked(read(files, content, layer=name)[0]) for name in offered] == [
        [("a", "glad")],
        [("a", "high")],
        [("a b", "Topic")],
    ]
    assert "several features" in files.refusal(content, answer_key="spans", layer="Mood")
    assert "is not a layer" in files.refusal(content, answer_key="spans", layer="Other")
    assert marked(read(files, content, layer="topic")[0]) == [("a b", "Topic")]
    assert marked(read(files, content, layer="my.Mood.force")[0]) == [("a", "high")]
    assert files.notes == {
        "spans of the layer Topic left out (--layer chooses the layer)": 1,
        "links of chains of the layer Ref left out": 1,
        "relations of the layer Link left out": 1,
        "values of Mood.kind left out": 1,
    }


def test_a_bad_sentence_leaves_the_others(files):
    rows = read(files, tsv("#Text=a", "1-1 0-1 a", "#Text=b", "2-1 2-9 b _", "#Text=c", "3-1 10-11 c X"))
    assert [str(row) for row in rows[:2]] == [
        "line 6: the row has 3 columns, but the header gives 4",
        'line 9: the token "b" is not at 2-9 in the text',
    ]
    assert marked(rows[2]) == [("c", "X")]


def test_half_of_a_span_is_not_taken_when_its_other_sentence_is_bad(files):
    bad, last = read(files, copy("LOC[1]", "LOC[1] _"))
    assert (bad.line, last.text) == (9, "Bo")


def test_a_file_without_layers_gives_texts_and_another_version_is_refused(files):
    [record] = read(files, tsv("#Text=a", "1-1 0-1 a", layers=()))
    assert (record.text, record.final) == ("a", None)
    assert "WebAnno TSV v3" in files.refusal("#FORMAT=WebAnno TSV 2\n", answer_key="spans")


def test_a_project_gives_each_annotators_work_and_the_curation_as_finals(files):
    states = [{"name": "d.txt", "user": "ada", "state": "FINISHED"}, {"name": "d.txt", "user": "bo", "state": "NEW"}]
    members = {
        "annotation/d.txt/ada.tsv": copy("LOC[1]", "LOC[1]"),
        "annotation/d.txt/bo.tsv": copy(second="LOC"),
        "annotation/d.txt/INITIAL_CAS.tsv": copy(),
        "curation/d.txt/CURATION_USER.tsv": copy(third="PER"),
        "source/d.txt": "New York Bo",
        "annotation_ser/d.txt/ada.ser": b"\xac\xed\0",
        "exportedproject.json": json.dumps({"annotation_documents": states}),
    }
    rows = read(files, zipped(members))
    assert [
        (row.id, marked(row), {each.annotator: marked(row, each.answer) for each in row.annotations}) for row in rows
    ] == [
        ("d.txt#1", [], {"ada": [("New York", "LOC")], "bo": [("York", "LOC")]}),
        ("d.txt#3", [("Bo", "PER")], {"ada": []}),
    ]
    assert files.detect(zipped(members), answer_key="spans") == "webanno"


def test_a_project_exported_without_tsv_says_how_to_export_it(files):
    content = zipped({"exportedproject.json": "{}", "source/d.txt": "a"})
    assert "secondary format" in files.refusal(content, answer_key="spans")


@quick
@given(st.lists(st.text("aé😀_|[]*;\\", min_size=1, max_size=4), min_size=1, max_size=6), st.data())
def test_a_span_over_any_tokens_and_sentences_keeps_its_words_and_label(files, words, data):
    def escaped(text):
        return "".join("\\" + each if each in "_|[]*;\\" else each for each in text)

    first, last = sorted(data.draw(st.tuples(*[st.integers(0, len(words) - 1)] * 2)))
    lines, at = [], 0
    for index, word in enumerate(words):
        if index % 2 == 0:
            lines.append("#Text=" + escaped(" ".join(words[index : index + 2])))
        end = at + len(word.encode("utf-16-le")) // 2
        cell = f"{escaped(words[0])}[1]" if first <= index <= last else "_"
        lines.append(f"{index // 2 + 1}-{index % 2 + 1} {at}-{end} {escaped(word)} {cell}")
        at = end + 1
    rows = read(files, tsv(*lines))
    assert " ".join(row.text for row in rows) == " ".join(words)
    assert [span for row in rows for span in marked(row)] == [(" ".join(words[first : last + 1]), words[0])]
