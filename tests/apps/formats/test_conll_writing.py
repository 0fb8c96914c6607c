import random

import pytest

from apps.formats.conll.tags import SCHEMES
from apps.formats.records import Annotation, Final, FormatError, Record
from tests.apps.formats.chance import ROUNDS

PIECES = [
    "Mira",
    "New",
    "1",
    "O",
    "#",
    "# text = ",
    "=",
    "-DOCSTART-",
    '"',
    ",",
    "😀",
    "👩‍🚒",
    "e\u0301",
    "北",
    "京0",
    "דני",
]
BLANKS = [" ", "  ", "\t", "\r\n", "\u2028", "\u3000", "\u200b", "\ufeff"]


def item(text, *spans, id=None):
    return Record(text, id, final=Final({"spans": [{"start": a, "end": b, "label": c} for a, b, c in spans]}))


def written(files, *records, **layout):
    return files.write(records, "conll", answer_key="spans", **layout).decode()


def rows(content):
    return [tuple(line.split("\t")) for line in content.splitlines() if "\t" in line]


def test_a_span_of_two_words_is_b_then_i(files):
    content = written(files, item("big New York", (3, 12, "LOC"), id="c1"))
    assert content == "# sent_id = c1\n# text = big New York\nbig\tO\nNew\tB-LOC\nYork\tI-LOC\n\n"
    assert files.notes == {"spans written without their edge spaces": 1}


@pytest.mark.parametrize(
    ("scheme", "tags"),
    [
        ("iob2", "B-X I-X I-X B-X O B-X"),
        ("iob1", "I-X I-X I-X B-X O I-X"),
        ("io", "I-X I-X I-X I-X O I-X"),
        ("bioes", "B-X I-X E-X S-X O S-X"),
        ("bilou", "B-X I-X L-X U-X O U-X"),
    ],
)
def test_each_scheme_has_its_own_tags(files, scheme, tags):
    content = written(files, item("a b c d e f", (0, 5, "X"), (6, 7, "X"), (10, 11, "X")), scheme=scheme)
    assert [tag for _, tag in rows(content)] == tags.split()
    assert files.notes.total() == (scheme == "io")


def test_tokens_break_at_span_edges(files):
    assert rows(written(files, item("Londoners.", (0, 6, "LOC")))) == [("London", "B-LOC"), ("ers", "O"), (".", "O")]


def test_an_item_without_a_final_is_never_written_as_having_no_spans(files):
    unseen, disputed = Record("unseen"), Record("disputed", annotations=[Annotation("ann", {"spans": []})])
    assert rows(written(files, unseen, item("empty"), disputed)) == [("empty", "O")]
    assert files.notes == {"items left out, having no final": 2}


def test_what_conll_cannot_say_is_counted(files):
    record = item("Bank of Oslo  now", (0, 12, "an org"), (8, 12, "LOC"), (12, 13, "LOC"))
    assert [tag for _, tag in rows(written(files, record))] == ["B-an_org", "I-an_org", "I-an_org", "O"]
    assert files.notes == {
        "spans left out, overlapping a longer or earlier one": 1,
        "spans left out, holding only spaces": 1,
        "spans whose label is written with _ for its spaces": 1,
    }


def test_without_comments_every_line_is_a_token_and_a_tag(files):
    assert written(files, item("Hi, Bo", (4, 6, "PER"), id="a"), tokens_only=True) == "Hi\tO\n,\tO\nBo\tB-PER\n\n"
    assert files.notes == {"ids not written": 1, "texts whose spacing is not written": 1}


def test_only_spans_can_be_written(files):
    with pytest.raises(FormatError, match=r"not a spans project\. Choose from .*jsonl, csv"):
        files.write([], "conll")


def random_item(chance, number):
    text = "".join(chance.choices(PIECES + BLANKS, k=chance.randint(0, 8))) + chance.choice(PIECES + BLANKS) + "x"
    text = text[::-1] if chance.random() < 0.2 else text
    visible = [at for at, character in enumerate(text) if character not in "".join(BLANKS) + "\u200d"]
    edges = sorted(chance.sample(visible, chance.randint(0, min(6, len(visible)))))
    spans, at = [], 0
    while at < len(edges):
        last = min(at + chance.randrange(2), len(edges) - 1)
        spans.append((edges[at], edges[last] + 1, chance.choice(["PER", "O", "B-X", "a/b.c", "地名", "NP"])))
        at = last + 1
    return item(text, *spans, id=chance.choice(["", " ", "a\t"]) + str(number))


@pytest.mark.parametrize("scheme", SCHEMES)
def test_export_then_import_returns_the_same_ids_texts_and_spans(files, scheme):
    chance, compared = random.Random(scheme), 0
    for _ in range(ROUNDS):
        records = [random_item(chance, number) for number in range(chance.randint(1, 4))]
        content = written(files, *records, scheme=scheme)
        for line in filter(None, content.splitlines()):
            assert (line.startswith("# ") and "\t" not in line) or len(line.split()) == len(line.split("\t")) == 2
        if files.notes:
            assert scheme == "io" and list(files.notes) == ["spans merged with the one before, since IO has no B tag"]
            continue
        assert files.read(content, answer_key="spans") == records
        compared += 1
    assert compared > ROUNDS // 3
