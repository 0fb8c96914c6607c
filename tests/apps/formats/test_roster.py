import pytest

from apps.formats.records import FormatError
from apps.formats.roster import RosterRow, read_roster


@pytest.mark.parametrize("variants", ["Jo|Li", '"Jo; Li"', '"Jo, Li,Jo"'])
def test_a_table_gives_names_variants_and_metadata(files, variants):
    path = files.save(f"Members\n\nName,Variants,Party\n José  Li ,{variants},Green\nBo,,\n".encode("cp1252"))
    assert read_roster(path) == [RosterRow("José Li", ("Jo", "Li"), {"party": "Green"}), RosterRow("Bo")]


def test_a_comma_beside_a_stronger_separator_is_part_of_the_name(files):
    assert read_roster(files.save("name\tvariants\nKing\tKing, Jr.|MLK\n"))[0].variants == ("King, Jr.", "MLK")


@pytest.mark.parametrize("header", ["", "name\n"])
def test_a_bare_list_gives_a_person_per_line(files, header):
    assert read_roster(files.save(header + "Roe, Ann\n\nEk, Bo\n")) == [RosterRow("Roe, Ann"), RosterRow("Ek, Bo")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("person,party\nAnn,Red\n", 'line 1: there is no column "name"'),
        ("name,party\nAnn,Red\n,Red\n", "line 3: the name is blank"),
        ("name,variants\nAnn,Annie,Nan\n", "line 2: the row has 3 cells"),
        ("x" * 151, "line 1: a name is 151 characters"),
        ('[{"name": "Ann"}]', "JSON"),
        ("name\n", "no names"),
    ],
)
def test_a_faulty_roster_is_refused_with_its_line_and_cause(files, content, message):
    with pytest.raises(FormatError, match=message):
        read_roster(files.save(content))
