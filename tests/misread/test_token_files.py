import pytest

from tests.misread.importer import FILES, Importer


@pytest.fixture
def study(cast, tmp_path):
    return Importer(cast, tmp_path)


@pytest.mark.parametrize(
    ("name", "finals"),
    [
        ("several-tags.conll", [("We saw North Bay .", [("North Bay", "group"), ("North Bay", "location")])]),
        ("conllu-misc-name.conllu", [("Mira Okafor left.", [("Mira Okafor", "PER")])]),
        ("token-per-row.csv", [("Mira left Oslo", [("Mira", "per"), ("Oslo", "geo")]), ("It rained", [])]),
        ("own-header.tsv", [("Mira left", [("Mira", "pers")]), ("Oslo slept", [("Oslo", "loc")])]),
        (
            "ls-label-with-space.conll",
            [("Mira left for Oslo", [("Mira", "Given name"), ("Oslo", "City")]), ("It rained", [])],
        ),
    ],
)
def test_the_entities_come_in(study, name, finals):
    report = study.load(FILES / name, skip_bad=True)
    assert study.finals == finals
    assert "Skipped" not in report[0]


def test_naming_the_columns_of_a_table_of_tokens_still_gives_sentences(study):
    study.load(FILES / "token-per-row.csv", text_column="Word", label_column="Tag")
    assert study.texts == ["Mira left Oslo", "It rained"]


def test_two_coders_columns_are_asked_about_and_become_annotations(study):
    content = "sentence_id,token,ada,bo\n1,Mira,B-PER,B-PER\n1,left,O,O\n1,Oslo,B-LOC,O\n"
    study.load(content, **study.doubt(content).choices[0].options)
    assert study.annotations == [[(0, 4, "PER"), (10, 14, "LOC")], [(0, 4, "PER")]]


@pytest.mark.parametrize(
    ("marks", "spans"),
    [
        (["Entity=(person-1", "Entity=person-1)", "Entity=(place-2)"], [("Ada Byron", "person"), ("Rome", "place")]),
        (["NE=P_1-pf_2", "NE=P_1", "NE=P_3"], [("Ada", "pf"), ("Ada Byron", "P"), ("Rome", "P")]),
    ],
)
def test_an_entitys_number_is_no_part_of_its_label(study, marks, spans):
    words = enumerate(zip(["Ada", "Byron", "Rome", "fell"], [*marks, "_"], strict=True), 1)
    study.load("".join(f"{number}\t{word}\t_\tX\t_\t_\t0\tdep\t_\t{mark}\n" for number, (word, mark) in words))
    assert study.finals == [("Ada Byron Rome fell", spans)]
