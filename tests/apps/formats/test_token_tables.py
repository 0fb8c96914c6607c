"""Token files beyond plain CoNLL: tables, headers, attributes and several tags."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from apps.core.spans import Span
from apps.formats.conll.tags import decode, encode, tags_in
from apps.formats.records import BadRow
from tests.apps.formats.samples import marked
from tests.apps.formats.test_conll_reading import read, sentences
from tests.apps.formats.workbooks import workbook
from tests.shared_data import shared

TWO = [("Mira left Oslo", [("Mira", "PER"), ("Oslo", "LOC")]), ("It rained", [])]
ROWS = [(1, 1, "Mira", "B-PER"), (1, 2, "left", "O"), (1, 3, "Oslo", "B-LOC"), (2, 1, "It", "O"), (2, 2, "rained", "O")]


def table(header, row, between=""):
    lines = [header] if header else []
    for at, (sentence, number, word, tag) in enumerate(ROWS):
        lines += [between] * (bool(between) and at == 3)
        first = sentence if number == 1 else ""
        fields = {
            "s": sentence,
            "n": number,
            "w": word,
            "t": tag,
            "at": at,
            "first": first,
            "text": TWO[sentence - 1][0],
        }
        lines.append(row.format(**fields, iob=tag[0], type=tag[2:], sparse=tag.replace("O", "", tag == "O")))
    return "\n".join(lines).replace("BLANK", "") + "\n"


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
@pytest.mark.parametrize(
    "content",
    [
        table("sentence_id,words,labels", "{s},{w},{t}"),
        table(",Sentence #,Word,POS,Tag", "{at},{first},{w},X,{t}"),
        table("word,tag,sentence_idx", "{w},{t},{s}"),
        table("word,tag,group", "{w},{t},g{s}"),
        table("tag,word,sent", "{t},{w},{s}"),
        table("doc_id,token_id,token,ner", "d{s},{n},{w},{t}"),
        table("doc,sent,token,ner", "d{s},1,{w},{t}"),
        table("position,token,ner", "{n},{w},{t}"),
        table("id,text,label", "{s},{w},{t}"),
        table("sentence,token,label", "{text},{w},{t}"),
        table("sentence_id,token,ent_iob,ent_type", "{s},{w},{iob},{type}"),
        table("sentence_id,token,label,note", "{s},{w},{sparse},"),
        table('"sentence","word","tag"', '"{s}","{w}","{t}"'),
        table("Satz,Wort,Entität", "{s},{w},{t}"),
        table("Our corpus\n\nsentence,word,tag", "{s},{w},{t}"),
        table("sentence,word,tag", "{s},{w},{t}", "sentence,word,tag"),
        table("sentence,word,tag", "{s},{w},{t}\n"),
        table("FORM,NE-COARSE,MISC", "{w},{t},_", "BLANK"),
        table("slovo,entita", "{w},{t}", "BLANK"),
        table("", "{s},{w},{t}"),
        table("", "s{s},{n},{w},{t}"),
        table("", "file,0,{n},{w},{t}", "BLANK"),
    ],
)
def test_a_table_of_tokens_gives_its_sentences(files, content, delimiter):
    assert sentences(files, content.replace(",", delimiter)) == TWO


def test_a_table_gives_its_ids_and_says_what_it_leaves_out(files):
    records = read(files, table("doc,sentence,word,pos,tag", "a,{s},{w},X,{t}"))
    assert [(record.id, record.meta) for record in records] == [("a:1", {"document": "a"}), ("a:2", {"document": "a"})]
    assert files.notes == {"columns left out": 1, "lines read as a header": 1}


def test_a_table_of_tokens_is_refused_where_answers_are_not_spans(files):
    assert "not a spans project" in files.refusal(table("sentence,word,tag", "{s},{w},{t}"))


def test_a_token_may_be_a_line_break_or_an_unquoted_quote(files):
    content = 'sentence,word,tag\n1,",O\n1,Oslo,B-LOC\n1,",O\n1,"\n\n",O\n1,is,O\n'
    assert sentences(files, content) == [('" Oslo " \n\n is', [("Oslo", "LOC")])]


def test_a_workbook_or_a_file_said_to_be_csv_may_have_a_token_on_each_row(files):
    content = table("sentence,word,tag", "{first},{w},{t}")
    assert sentences(files, content, format="csv") == TWO
    assert sentences(files, workbook(*[line.split(",") for line in content.splitlines()])) == TWO
    assert sentences(files, workbook(*[row[2:] for row in (*ROWS[:3], (), *ROWS[3:])])) == TWO


def test_tags_are_never_the_tokens(files):
    assert "no column of tokens" in files.refusal("B-PER\nO\n\nO\nO\n", answer_key="spans")


def test_parts_of_speech_are_never_the_tokens(files):
    assert "holds the tokens" in files.refusal(table("sentence,pos,tag", "{s},{w},{t}"), answer_key="spans")


def test_numbers_in_a_table_need_their_names(files):
    content = "sentence,token,ner_tag\n1,in,0\n1,Oslo,1\n"
    assert "--tag-names" in files.refusal(content, answer_key="spans")
    assert sentences(files, content, tag_names=("O", "B-LOC")) == [("in Oslo", [("Oslo", "LOC")])]


def test_rows_of_several_annotators_are_never_run_together(files):
    content = "sentence,annotator,token,tag\n1,ada,Oslo,B-LOC\n1,bo,Oslo,O\n"
    assert "a column of tags for each person" in files.refusal(content, answer_key="spans")


@pytest.mark.parametrize("tag", ["LOC", "BLOC", "0"])
def test_a_first_token_with_a_faulty_tag_is_no_header(files, tag):
    assert isinstance(read(files, f"Bonn\t{tag}\nand\tO\nOslo\tB-LOC\n")[0], BadRow)


@pytest.mark.parametrize("joint", [",", "|", ";", "+", " "])
@pytest.mark.parametrize("between", ["\t", " "])
def test_several_tags_give_nested_spans(files, joint, between):
    content = "at~O\nUni~B-ORG\nNew~I-ORG^B-LOC\nYork~I-ORG^I-LOC\nLaw~I-ORG^B-ORG\n"
    [(_, spans)] = sentences(files, content.replace("^", joint).replace("~", between))
    assert spans == [("Uni New York Law", "ORG"), ("New York", "LOC"), ("Law", "ORG")]


def test_hugging_faces_tokens_can_have_several_tags_too(files):
    row = {"tokens": ["North", "Bay"], "ner_tags": ["B-a,B-b", ["I-a", "I-b"]]}
    assert sentences(files, json.dumps(row)) == [("North Bay", [("North Bay", "a"), ("North Bay", "b")])]


@pytest.mark.parametrize("tag", ["B-a#B-b", "['B-a','B-b']"])
def test_a_label_never_holds_a_tag(files, tag):
    assert isinstance(read(files, f"in\tO\nOslo\t{tag}\n")[0], BadRow)


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, 4)), max_size=4), st.sampled_from(["iob2", "bioes"]))
def test_any_overlapping_spans_survive_being_stacked(extents, scheme):
    spans = [Span(start, start + length, f"x{at}") for at, (start, length) in enumerate(extents)]
    layers = [encode([span], 12, scheme) for span in spans]
    assert sorted(decode(tags_in("|".join(tags)) for tags in zip(*layers, strict=True))) == sorted(spans)


@pytest.mark.parametrize("filler", [" -X- _ ", " ", " NNP "])
def test_a_label_may_have_spaces_where_spaces_divide_the_columns(files, filler):
    content = "Ann~B-Name of person\nLee~I-Name of person\nleft~O\n".replace("~", filler)
    assert sentences(files, content) == [("Ann Lee left", [("Ann Lee", "Name of person")])]


def test_a_word_after_a_known_label_is_no_part_of_it(files):
    assert isinstance(read(files, "Bo B-PER\nleft O\n\nAnn B-PER sure\nleft O\n")[1], BadRow)


def conllu(*last_cells):
    words = zip(("Ann", "Lee", "left"), last_cells, strict=True)
    return "".join(f"{at}\t{word}\t_\tX\t_\tCase=Nom\t0\tdep\t_\t{cell}\n" for at, (word, cell) in enumerate(words, 1))


@pytest.mark.parametrize(
    "cells",
    [
        ("NER=B-PER", "NER=I-PER|SpaceAfter=No", "_"),
        ("Gloss=a|ne=PER", "ne=PER", "SpaceAfter=No"),
        ("Chunk=B-NP|NE=B-PER", "Chunk=I-NP|NE=L-PER", "Chunk=B-VP|NE=O"),
        ("B-PER", "SpaceAfter=No|I-PER", "O|SpaceAfter=No"),
        ("B-PER", "I-PER", "SpaceAfter=No"),
        ("Entity=(e1-PER-2", "Entity=e1)", "_"),
    ],
)
@pytest.mark.parametrize("options", [{}, {"label_column": "10"}])
def test_conll_u_gives_the_entities_in_its_last_column(files, cells, options):
    assert sentences(files, conllu(*cells), **options) == [("Ann Lee left", [("Ann Lee", "PER")])]


def test_entities_under_two_attributes_are_asked_about(files):
    content = conllu("NER=B-PER|fine=B-first", "NER=I-PER|fine=B-last", "_")
    assert "--layer fine" in files.refusal(content, answer_key="spans")
    assert marked(read(files, content, layer="fine")[0]) == [("Ann", "first"), ("Lee", "last")]
    assert files.notes == {"tags in a further column not kept (--layer NER takes those)": 2}


def test_a_file_without_tags_says_so(files):
    assert read(files, conllu("_", "_", "SpaceAfter=No"))[0].final is None
    assert files.notes == {"sentences read without an answer, since no column holds tags": 1}


def test_every_mention_of_a_published_corefud_document_is_read(files):
    content = shared("gum/GUM_news_nasa.conllu").read_text()
    records = read(files, content)
    assert {("NASA", "organization"), ("first shuttle launch", "event"), ("shuttle", "object")} < set(
        marked(records[0])
    )
    opened = sum(part.count("(") for cell in content.split() for part in cell.split("|") if part.startswith("Entity="))
    assert files.notes["mentions read without their chains and attributes"] == opened
