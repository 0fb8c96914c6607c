import pytest

from apps.formats.records import BadRow
from tests.apps.formats.samples import marked
from tests.shared_data import shared


def read(files, content, **options):
    return files.read(content, **{"answer_key": "spans", **options})


def sentences(files, content, **options):
    return [(record.text, marked(record)) for record in read(files, content, **options)]


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER B-PER O B-LOC I-LOC I-LOC B-ORG",
        "I-PER I-PER B-PER O I-LOC I-LOC I-LOC I-ORG",
        "B-PER E-PER S-PER O B-LOC I-LOC E-LOC S-ORG",
        "B-PER L-PER U-PER O B-LOC I-LOC L-LOC U-ORG",
        "B-PER E-PER S-PER O B-LOC M-LOC E-LOC S-ORG",
        "PER-B PER-I PER-B O LOC-B LOC-I LOC-I ORG-B",
    ],
)
@pytest.mark.parametrize("between", ["\t", " ", "   "])
def test_every_scheme_gives_the_same_spans(files, tags, between):
    text = "Ann Lee Bo saw New York City Acme"
    content = "".join(f"{token}{between}{tag}\n" for token, tag in zip(text.split(), tags.split(), strict=True))
    spans = [("Ann Lee", "PER"), ("Bo", "PER"), ("New York City", "LOC"), ("Acme", "ORG")]
    assert sentences(files, content) == [(text, spans)]
    assert not files.notes


@pytest.mark.parametrize("prefix", ["I-", ""])
def test_io_joins_neighbours_of_one_label(files, prefix):
    content = f"in\tO\nNew\t{prefix}location-GPE\nYork\t{prefix}location-GPE\nBo\t{prefix}person\n.\tO\n"
    assert marked(read(files, content)[0]) == [("New York", "location-GPE"), ("Bo", "person")]


def test_a_missing_b_tag_begins_a_span_and_is_counted(files):
    assert len(marked(read(files, "a\tB-X\nb\tB-X\nc\tO\nd\tI-X\n")[0])) == 3
    assert files.notes == {"spans taken although their B- tag is missing": 1}


@pytest.mark.parametrize("opening", ["-DOCSTART- -X- -X- O\n\n", "-DOCSTART- -X- O O\n", "-DOCSTART-\n\n"])
def test_docstart_is_no_item_and_the_chunk_column_is_no_entity(files, opening):
    [record] = read(files, opening + "Oslo NNP I-NP I-LOC\n")
    assert (record.text, record.final.answer) == ("Oslo", {"spans": [{"start": 0, "end": 4, "label": "LOC"}]})


@pytest.mark.parametrize("separator", ["\n", "\t\n", " \n", "\n\n\n", "\r\n"])
def test_501_sentences_and_trailing_blank_lines_are_501_items_with_ids_of_their_own(files, separator):
    records = read(files, f"Hi\tO\nBo\tB-PER\n{separator}" * 501 + "\n\n")
    assert len(records) == len({record.id for record in records}) == 501


@pytest.mark.parametrize("between", ["\t", " "])
def test_a_hash_is_a_token_where_it_has_a_tag(files, between):
    content = "# made by a tool\n#|O\n1|O\n\n# note\n#Oslo|B-LOC\n#|O\n".replace("|", between)
    assert sentences(files, content) == [("# 1", []), ("#Oslo #", [("#Oslo", "LOC")])]
    assert files.notes == {"comment lines not kept": 2}


@pytest.mark.parametrize(
    "content",
    [
        "1\tin\tO\t-\t-\n2\tOslo\tB-LOC\t-\tann\n",
        "in\tO\tADP\nOslo\tB-LOC\tPROPN\n",
        "O\tin\nB-LOC\tOslo\n",
        "token\ttag\nin\tO\nOslo\tB-LOC\n",
        "\tin\tO\n\tOslo\tB-LOC\n",
        "1.0\tin\tO\n2.0\tOslo\tB-LOC\n",
        "```conll\nin\tO\nOslo\tB-LOC\n```\n",
    ],
)
def test_the_token_and_the_tag_are_found_in_any_column(files, content):
    assert sentences(files, content) == [("in Oslo", [("Oslo", "LOC")])]


def test_a_second_column_of_tags_is_counted_and_can_be_chosen(files):
    content = "1\tUni\tB-ORG\tO\n2\tBonn\tI-ORG\tB-LOC\n"
    assert marked(read(files, content)[0]) == [("Uni Bonn", "ORG")]
    assert files.notes.total() == 1
    assert marked(read(files, content, label_column="4")[0]) == [("Bonn", "LOC")]
    assert "last column is 4" in files.refusal(content, answer_key="spans", label_column="5")
    assert "a number" in files.refusal(content, format="conll", answer_key="spans", label_column="ner")


@pytest.mark.parametrize(
    "content",
    [
        '"\tO\n,\tO\nOslo\tB-LOC\n\nBo\tB-PER\n',
        '""""\tO\n,\tO\nOslo\tB-LOC\n\t\nBo\tB-PER\n',
        '"""",O\n",",O\nOslo,B-LOC\n,\nBo,B-PER\n',
        '"""";"O"\n",";"O"\n"Oslo";"B-LOC"\n"";""\n"Bo";"B-PER"\n',
    ],
)
def test_a_file_that_went_through_a_spreadsheet_reads_the_same(files, content):
    assert sentences(files, content) == [('" , Oslo', [("Oslo", "LOC")]), ("Bo", [("Bo", "PER")])]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_any_encoding_and_line_end_gives_the_same_items(files, encoding):
    content = "# sent_id = a\nin\tO\nZürich\tB-LOC\n"
    assert read(files, content.replace("\n", "\r\n").encode(encoding)) == read(files, content)


@pytest.mark.parametrize(
    ("tokens", "text"),
    [
        ("我 在 北 京 。", "我在北京。"),
        ("我0 买0 i0 P1 a2 d3 10 21", "我买iPad12"),
        ("我们 住在 New York 了", "我们住在New York了"),
        ("They call it 北 京 in Chinese", "They call it 北京 in Chinese"),
        ("A4 B2 C3", "A4 B2 C3"),
    ],
)
def test_chinese_joins_without_spaces_and_loses_weibos_digit(files, tokens, text):
    assert sentences(files, "".join(f"{token}\tO\n" for token in tokens.split())) == [(text, [])]


def test_the_given_text_and_id_are_used_where_they_fit(files):
    tokens = "Hi\tO\n,\tO\nBo\tB-PER\n\n"
    content = f"# newdoc id = d\n# sent_id = 007\n# text = Hi,  Bo\n{tokens}# sent_id = 007\n# text = Hi, Bo!\n{tokens}"
    first, second = read(files, content)
    assert (first.id, first.text, marked(first), first.meta) == ("007", "Hi,  Bo", [("Bo", "PER")], {"document": "d"})
    assert second.text == "Hi , Bo" and second.id != "007"
    assert sorted(files.notes.values()) == [1, 1]


def test_all_o_is_an_answer_and_tokens_without_tags_are_none(files):
    answered, unseen = read(files, "It\tO\nrains\tO\n\nIt\npours\n")
    assert (answered.final.answer, unseen.text, unseen.final) == ({"spans": []}, "It pours", None)
    bare = read(files, "It\nrains\n\nIt\npours\n#now\n")
    assert [(record.text, record.final) for record in bare] == [("It rains", None), ("It pours #now", None)]


def test_conll_u_gives_its_texts_without_finals(files):
    rest = "\t_" * 8 + "\n"
    [record] = read(files, f"# text = don't go\n1-2\tdon't{rest}1\tdo{rest}2\tn't{rest}3\tgo{rest}")
    assert (record.text, record.final) == ("don't go", None)


@pytest.mark.parametrize(
    ("line", "cause"), [("Bo", "has no tag"), ("Bo PER", '"PER"'), ("Bo 0", '"0"'), ("Bo Li B-PER", "3 columns")]
)
def test_a_faulty_line_costs_only_its_sentence(files, line, cause):
    good = "to O\nNew B-LOC\nYork I-LOC\n\n"
    first, bad, last = read(files, f"{good}Hi O\n{line}\n\n{good}")
    assert isinstance(bad, BadRow) and bad.line == 6 and cause in bad.cause
    assert first.text == last.text == "to New York"


def test_ids_survive_a_mended_sentence_and_differ_between_files(files):
    def ids(*words):
        return [record.id for record in read(files, "".join(f"{word}\tO\n\n" for word in words))]

    assert ids("one", "tow", "same")[::2] == ids("one", "two", "same")[::2]
    assert ids("one", "same")[1] != ids("other", "same")[1]


@pytest.mark.parametrize(
    ("content", "format"),
    [
        ("the\tO\ntext\tO\nid\tO\n", "conll"),
        ("{\tO\n[\tO\n", "conll"),
        ("text\tlabel\nOslo\tB-LOC\nin\tO\n", "conll"),
        ("text\tgrade\nOslo\tB\nRome\tO\n", "csv"),
        ("id,text,word,label\n1,To Oslo,Oslo,[]\n", "csv"),
        ("Plan B failed\nVitamin E is fine\nThey left\n", "text"),
        ("Oslo\nRome\nBern\n", "text"),
    ],
)
def test_the_content_tells_conll_from_tables_and_prose(files, content, format):
    assert files.detect(content, answer_key="spans") == format


def test_conll_is_refused_where_answers_are_not_spans(files):
    assert "not a spans project" in files.refusal("in\tO\nOslo\tB-LOC\n")


def test_numbered_tags_are_refused_rather_than_dropped(files):
    assert "No column holds tags" in files.refusal("in\t0\nOslo\t5\n", format="conll", answer_key="spans")


@pytest.mark.parametrize(
    ("name", "items", "spans"),
    [
        ("weibo/weiboNER_2nd_conll.train", 1350, 1895),
        ("wnut17/wnut17train.conll", 3394, 1975),
        ("fewnerd/test.conll", 600, 1314),
        ("uner-ewt/en_ewt-ud-dev.iob2", 2001, 966),
    ],
)
def test_public_corpora_are_read_as_they_are(files, name, items, spans):
    records = read(files, shared(name).read_bytes())
    assert len(records) == len({record.id for record in records}) == items
    assert sum(len(marked(record)) for record in records) == spans
    assert set(files.notes) <= {"spans taken although their B- tag is missing"}
