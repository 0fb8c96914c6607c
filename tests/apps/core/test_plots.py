from xml.etree import ElementTree

import pytest

from apps.core.plots import Plot, Point

SVG = "{http://www.w3.org/2000/svg}"


@pytest.mark.parametrize("is_sequence", [False, True])
@pytest.mark.parametrize("values", [[], [0.0], [0.5, 0.5], [-3.0, 2e6], [1e-9, 3e-9], [None, 0.2]])
def test_a_plot_is_well_formed_and_keeps_its_marks_inside(values, is_sequence):
    points = [Point("<a>\x00&" * 9, 1200, value, reason="Too few.") for value in values]
    root = ElementTree.fromstring(Plot("A & B", points, "Rate", is_sequence=is_sequence).svg())
    width, height = map(float, root.get("viewBox").split()[2:])
    marks = list(root.iter(f"{SVG}circle"))
    assert len(marks) == sum(value is not None for value in values)
    assert all(0 < float(mark.get("cx")) < width and 0 < float(mark.get("cy")) < height for mark in marks)


def test_the_table_gives_each_value_with_its_interval():
    plot = Plot("Rates", [Point("a", 4, 0.25, (0.1, 0.5)), Point("b", 0, reason="Empty.")], "Rate", is_share=True)
    assert [row[1:] for row in plot.rows] == [("25.0%", "10.0% to 50.0%"), ("", "")]


def test_a_name_in_wide_characters_is_cut_to_the_room_that_it_takes():
    root = ElementTree.fromstring(Plot("Rates", [Point("漢" * 20, 4, 0.25)], "Rate").svg())
    [name] = [text for text in root.iter(f"{SVG}text") if "漢" in text.text]
    assert name.text == "漢" * 13 + "…" and float(name.get("x")) > 14 * 13
