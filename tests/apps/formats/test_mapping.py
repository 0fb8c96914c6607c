import csv
import io
import json
from dataclasses import replace

import pytest

from apps.formats.doubts import Doubt
from apps.formats.mapping.files import proposal_for
from apps.formats.records import BadRow, ReadOptions
from tests.apps.formats.chance import ROUNDS, Chance
from tests.apps.formats.workbooks import workbook
from tests.apps.formats.zips import zipped

SEVERAL = {"answer_key": "labels"}


def table(*rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def finals(files, *cells, **options):
    rows = files.read(table(("text", "label"), *(("A text", cell) for cell in cells)), **options)
    return [row.final and next(iter(row.final.answer.values())) for row in rows]


def answers(rows):
    return [(each.annotator, next(iter(each.answer.values()))) for row in rows for each in row.annotations]


def asked(read):
    with pytest.raises(Doubt) as caught:
        read()
    return [choice.options for choice in caught.value.choices]


def proposal(files, content, **options):
    return proposal_for(files.save(content), None, ReadOptions(may_guess=True, **options))


def guessed(files, content, **options):
    found = proposal(files, content, **options)
    return {column: found.roles[column] for column in found.guessed}


@pytest.mark.parametrize("gap", ["NA", "n/a", "NaN", "#N/A", "NULL", "None", "-", "?", ".", "-99", "999"])
def test_what_may_be_a_gap_is_asked_about_and_either_answer_settles_it(files, gap):
    missing, kept = asked(lambda: finals(files, "1", gap, "2"))
    assert finals(files, "1", gap, "2", **missing) == ["1", None, "2"]
    assert finals(files, "1", gap, "2", **kept) == finals(files, "1", gap, "2", missing=[]) == ["1", gap, "2"]
    assert finals(files, "1", gap, labels=(gap,)) == ["1", gap]


@pytest.mark.parametrize(
    "labels",
    [("none", "mild"), ("None", "Mild"), ("-", "+", "0"), ("99", "45"), ("Yes, fully", "No"), ("C#", "C++", "R&D")],
)
def test_ordinary_labels_raise_no_question(files, labels):
    assert finals(files, *labels) == list(labels)


def test_whole_codes_lose_the_point_that_a_data_frame_gave_them(files):
    assert (finals(files, "1.0", "-2.0"), finals(files, "1.0", "1.5")) == (["1", "-2"], ["1.0", "1.5"])


def test_a_second_kind_of_gap_is_asked_about_too(files):
    assert asked(lambda: finals(files, "x", "na", "?", missing=["NA"]))[0] == {"missing": ["NA", "?"]}


@pytest.mark.parametrize(
    "cell",
    [
        "a|b c",
        '["a", "b c"]',
        "['a', 'b c']",
        "['a' 'b c']",
        "('a', 'b c')",
        "{'a', 'b c'}",
        'c("a", "b c")',
        "[a, b c]",
    ],
)
def test_a_list_as_programs_print_it_is_several_labels(files, cell):
    assert finals(files, cell, **SEVERAL) == [["a", "b c"]]


@pytest.mark.parametrize("separator", [",", "; ", "#", "\n", "/", " + ", " and ", " "])
def test_a_separator_is_asked_about_unless_the_labels_are_known(files, separator):
    cells, right = ("aa", "bb", f"aa{separator}bb"), [["aa"], ["bb"], ["aa", "bb"]]
    separated, kept, none = asked(lambda: finals(files, *cells, **SEVERAL))
    assert (
        finals(files, *cells, **SEVERAL, **separated) == finals(files, *cells, **SEVERAL, labels=("aa", "bb")) == right
    )
    assert finals(files, *cells, **SEVERAL, **kept)[2] == finals(files, *cells, **SEVERAL, **none)[2] == [cells[2]]


def test_separators_may_be_mixed_and_may_be_within_a_known_label(files):
    both = asked(lambda: finals(files, "a,b", "a;c", label_separator=",", **SEVERAL))[0]
    assert finals(files, "a,b", "a;c", **both, **SEVERAL) == [["a", "b"], ["a", "c"]]
    assert finals(files, "Arts, film, Sport", labels=("Arts, film", "Sport"), **SEVERAL) == [["Arts, film", "Sport"]]
    assert finals(files, "C##Java", "C#", label_separator="#", **SEVERAL) == [["C#", "Java"], ["C#"]]


def test_a_list_or_a_tag_is_never_one_label_in_silence(files):
    assert finals(files, "['a']", "[]") == ["a", None]
    for cells in (("a", "b", "a, b"), ("a|b",), ("O", "B-PER", "I-PER")):
        assert "keep_labels" in asked(lambda cells=cells: finals(files, *cells, format="csv"))[0]
    assert "multilabel" in files.read("text,label\nHi,\"['a', 'b']\"\n")[0].cause


def test_any_labels_come_back_from_any_separator(files):
    chance = Chance(1)
    for separator in [",", ";", "::", " and "] * (ROUNDS // 4):
        given = [chance.sample(["late", "too dear", "crew", "Été", "遅い"], chance.randint(1, 4)) for _ in range(3)]
        assert finals(files, *map(separator.join, given), label_separator=separator, **SEVERAL) == given


def test_columns_of_0_and_1_are_one_question_at_a_time(files):
    content = "text,annotator,tone.bad,tone.good,topic.delay,topic.price\nLate.,ana,1,0,TRUE,x\nFine.,ana,0,1,0,\n"
    assert asked(lambda: files.read(content)) == [{"layer": "tone"}, {"layer": "topic"}]
    rows = files.read(content, layer="tone")
    assert (answers(rows), rows[0].meta) == ([("ana", "bad"), ("ana", "good")], {})
    for options in ({"layer": "topic"}, {"labels": ("delay", "price")}, {"columns": {"topic.*": "indicator"}}):
        assert answers(files.read(content, **SEVERAL, **options)) == [("ana", ["delay", "price"]), ("ana", [])]


def test_columns_of_0_and_1_without_an_annotator_are_labels_only_if_that_is_sure(files):
    content = "text,toxic,obscene,verified\nOne,1,1,0\nTwo,0,0,1\n"
    first, second = files.read(content, labels=("toxic", "obscene"), **SEVERAL)
    assert (first.final.answer, second.meta) == ({"labels": ["toxic", "obscene"]}, {"verified": "1"})
    assert len(asked(lambda: files.read(content, **SEVERAL))) == 2
    assert [row.final for row in files.read(content)] == [None, None]


def test_a_row_without_any_tick_is_asked_about(files):
    content = "text,annotator,delay,price\nLate.,ana,x,\nDear.,ana,,x\nFine.,ana,,\n"
    none, unanswered = asked(lambda: files.read(content, **SEVERAL))
    assert answers(files.read(content, **SEVERAL, **none))[2:] == [("ana", [])]
    assert answers(files.read(content, **SEVERAL, **unanswered))[2:] == []


def test_rejected_work_in_an_unknown_export_is_asked_about(files):
    content = "text,annotator,label,Status\nLate.,ana,bad,DONE\nLate.,bo,good,REJECTED\nLate.,cy,good,RETURNED\n"
    void, kept = asked(lambda: files.read(content))
    assert answers(files.read(content, **void)) == [("ana", "bad")]
    assert len(answers(files.read(content, **kept))) == 3


def test_a_rater_column_is_found_even_if_the_items_repeat_late(files):
    rows = [(f"Text {n}", who, "x") for who in ("ana", "bo") for n in range(300)]
    assert len(answers(files.read(table(("text", "Coder", "label"), *rows)))) == 600
    assert all(row.final for row in files.read(table(("text", "Coder", "label"), *rows[:300])))


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("id,text\nRespondent,What did you think?\n1,Late.\n2,Fine.\n", 2),
        ("Respondent ID,text,Q2\n,Open-Ended Response,Response\n1,Late.,bad\n2,Fine.,good\n", 2),
        ("Late again today.\tbad\nFine.\tbad\n", 0),
        ("u1;Late.\nu2;Fine.\n", 0),
    ],
)
def test_a_doubtful_header_is_asked_about(files, content, rows):
    options = {"format": "csv", "text_column": None if rows else "1" if "\t" in content else "2"}
    assert asked(lambda: files.read(content, **options))[0] == {"header_rows": rows}
    assert files.texts(content, header_rows=rows, **options)[1:] == ["Fine."]


def test_a_header_can_be_placed_in_a_table_and_in_a_sheet(files):
    rows = [("Export", "of May"), ("was", "wer"), ("What?", "Who?"), ("Late.", "ana"), ("Fine.", "bo")]
    for content in (table(*rows), workbook(*rows)):
        assert files.texts(content, header_line=2, header_rows=2, text_column="was") == ["Late.", "Fine."]
        assert files.texts(content, header_line=4, header_rows=0, text_column="1") == ["Late.", "Fine."]


def test_two_columns_named_label_are_asked_about_and_can_be_two_coders(files):
    content = "text,label,label\nLate.,bad,good\n"
    assert files.read(content, **asked(lambda: files.read(content))[1])[0].final.answer == {"label": "good"}
    assert len(answers(files.read(content, columns={"label (*)": "own-answer"}))) == 2


def coded(*labels, start=0, column="label"):
    return table(("id", "text", column), *((n, f"Text {n}", label) for n, label in enumerate(labels, start)))


def test_files_are_coders_if_they_share_their_items_and_batches_if_not(files):
    assert answers(files.read(zipped({"x/ana/a.csv": coded("p"), "x/bo/a.csv": coded("q")}))) == [
        ("ana", "p"),
        ("bo", "q"),
    ]
    with_final = files.read(zipped({"ana.csv": coded("p"), "bo.csv": coded("q"), "final.csv": coded("q")}))
    assert (len(answers(with_final)), with_final[2].final.answer) == (2, {"label": "q"})
    for other in ({"june.csv": coded("q", start=1)}, {"test.csv": coded("p")}):
        assert all(row.final for row in files.read(zipped({"train.csv": coded("p"), **other})))


def test_files_that_share_a_few_items_are_asked_about(files):
    content = zipped({"ana.csv": coded(*"p" * 10), "bo.csv": coded(*"q" * 10, start=9)})
    as_coders, as_batches = asked(lambda: files.read(content))
    assert (len(answers(files.read(content, **as_coders))), answers(files.read(content, **as_batches))) == (20, [])


def test_coders_files_with_an_unusual_column_ask_which_is_the_answer(files):
    content = zipped({"ana.csv": coded("p", "p", column="Tone"), "bo.csv": coded("p", "q", column="Tone")})
    assert asked(lambda: files.read(content)) == [{"label_column": "Tone"}, {"annotator_from": "none"}]
    assert answers(files.read(content, label_column="Tone"))[-1] == ("bo", "q")
    assert proposal(files, content).parts == {"ana.csv": "ana", "bo.csv": "bo"}


def test_a_codebook_beside_coders_sheets_is_left_out_and_named(files):
    def coders(book, _):
        for name in ("Ana", "Bo"):
            sheet = book.add_worksheet(name)
            sheet.write_row(0, 0, ["id", "text", "label"])
            sheet.write_row(1, 0, [1, "Late.", "bad"])

    assert answers(files.read(workbook(["label", "meaning"], ["bad", "A complaint"], change=coders))) == [
        ("Ana", "bad"),
        ("Bo", "bad"),
    ]
    assert files.notes['other sheets not read ("Data")'] == 1


def test_codes_alone_may_have_a_row_for_each_judgment(files):
    rows = files.read("unit,coder,code\n1,ana,x\n1,bo,y\n2,ana,x\n2,bo,x\n", label_column="code")
    assert [(row.id, row.text, row.rater) for row in rows] == [(n, "", who) for n in "12" for who in ("ana", "bo")]
    unnamed = files.read("ana,bo\nx,x\nx,x\n")
    assert len({row.id for row in unnamed}) == 2


def test_a_text_under_another_name_is_never_taken_for_codes_alone(files):
    for name, cell in (("Kommentar", "Wieder zu spät"), ("word", "late")):
        content = table(("id", name, "ana", "bo"), (1, cell, "x", "y"))
        assert asked(lambda content=content: files.read(content, annotator_columns=("ana", "bo")))[0] == {
            "text_column": name
        }


def test_json_keys_take_the_same_roles(files):
    row = {"body": "Late.", "who": 7, "delay": True, "price": 0, "age": 30, "ip": "x", "n": 1, "meta": {"site": "a"}}
    roles = {
        "body": "text",
        "who": "annotator",
        "delay": "indicator",
        "price": "indicator",
        "age": "trait",
        "ip": "ignored",
    }
    (record,) = files.read(json.dumps(row), columns=roles, **SEVERAL)
    assert (answers([record]), record.meta, record.traits) == (
        [("7", ["delay"])],
        {"site": "a", "n": 1},
        {"7": {"age": 30}},
    )
    assert "no role" in files.refusal(json.dumps(row), columns={"n": "number"})


def test_a_bad_row_says_whose_answers_go_with_it(files):
    (bad,) = files.read("text,ana,bo\n ,x,\n", annotator_columns=("ana", "bo"))
    assert (isinstance(bad, BadRow), bad.annotators) == (True, ("ana",))


def test_coders_are_guessed_but_counts_and_a_models_answers_are_not(files):
    rows = [(f"Text number {n}", "ab"[n % 2], "ab"[n % 2 and n > 2], "ab"[n % 2], n % 3, n % 3) for n in range(12)]
    content = table(("text", "ana", "bo", "gpt", "likes", "shares"), *rows)
    assert guessed(files, content) == {"ana": "own-answer", "bo": "own-answer"}


def test_coders_of_two_questions_are_not_mixed(files):
    content = "text,tone_coder1,tone_coder2,late_coder1,late_coder2\nOne,1,1,0,1\nTwo,0,1,0,0\n"
    choices = proposal(files, content, needs_coders=True).doubt.choices
    assert [choice.options.get("annotator_columns") for choice in choices[:2]] == [
        ["tone_coder1", "tone_coder2"],
        ["late_coder1", "late_coder2"],
    ]


def test_a_proposed_mapping_reads_the_file_as_the_guess_did(files):
    rows = [(1, "a", "Zu spät", 1), (1, "b", "Zu spät", 2), (2, "a", "Sehr nett", 5), (2, "b", "Sehr nett", 5)]
    content = table(("doc_id", "rater", "Kommentar", "Wertung"), *rows)
    said = proposal(files, content).mapping.said()
    assert files.read(content, **said) == files.read(content, may_guess=True)
    assert [(row.id, *answers([row])[0]) for row in files.read(content, **said)][:2] == [
        ("1", "a", "1"),
        ("1", "b", "2"),
    ]


def test_the_last_files_mapping_serves_a_file_like_it_and_no_other(files):
    before = {
        "text_column": "said",
        "annotator_columns": ["ana", "bo"],
        "missing": ["NA"],
        "names": ["said", "ana", "bo"],
    }
    assert answers(files.read("said,ana,bo\nLate.,x,NA\n", remembered=before)) == [("ana", "x")]
    assert files.read("text,ana\nLate.,x\n", remembered=before)[0].meta == {"ana": "x"}
    more = "said,bo,cy\nLate.,x,x\nFine.,y,y\n"
    choice = asked(lambda: files.read(more, remembered=before))[0]
    assert len(answers(files.read(more, remembered=before, **choice))) == 4


def test_whose_work_the_last_file_was_is_never_assumed_of_the_next(files):
    options = ReadOptions(remembered={"annotator": "ana", "names": ["text", "label"]}, file_name="bo.csv")
    doubt = proposal_for(files.save("text,label\nLate.,x\n"), None, options).doubt
    assert [choice.options for choice in doubt.choices] == [
        {"annotator": "bo"},
        {"annotator": "ana"},
        {"annotator_from": "none"},
    ]
    assert proposal_for(files.path, None, replace(options, annotator_from="name")).doubt is None


def test_a_row_of_totals_is_not_an_item(files):
    content = "unit,ana,bo\n1,1,1\n2,0,1\n3,1,1\nTotal,2,3\nMean,0.67,1\n"
    options = {"annotator_columns": ("ana", "bo")}
    void = asked(lambda: files.read(content, **options))[0]
    assert [row.id for row in files.read(content, **options, **void)] == ["1", "2", "3"]


def test_a_title_is_passed_over_although_no_column_has_a_usual_name(files):
    rows = [("Pilot, round 2", "", "", ""), ("",) * 4, ("No.", "Excerpt", "Maria", "Tom K.")]
    rows += [(1, "Late again today", "bad", "bad"), (2, "A very kind crew", "good", "good")]
    for content in (table(*rows), workbook(*rows)):
        assert guessed(files, content) == {"Excerpt": "text", "Maria": "own-answer", "Tom K.": "own-answer"}


def test_a_row_for_each_coder_is_refused_by_name(files):
    assert "Transpose" in files.refusal("coder,u1,u2,u3,u4\nana,1,1,2,1\nbo,1,2,2,1\n", may_guess=True)
