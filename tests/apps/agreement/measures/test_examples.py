"""Published worked examples, and one public corpus with published figures."""

import csv

import pytest

from tests.shared_data import shared

from .tables import summary_of, value_of


def rows(text):
    """A word per item, a character per annotator, and a dot for no reading."""
    return [[None if character == "." else character for character in word] for word in text.split()]


KRIPPENDORFF_4X12 = rows("""
    11.1 2232 3333 3333 2222 1234 4444 1121 2222 .555 ..11 .3..
""")
KRIPPENDORFF_3X15 = rows("""
    .1. ... .22 .11 .33 334 444 13. 2.2 1.1 1.1 3.3 3.3 ... 3.4
""")
HAYES_2007 = rows("""
    112.2 1101. 2333. .00.0 000.0 000.0 102.1 1.20. 222.2 2111. .100. 0000. 1222. 33223 111.1 111.1 212.2 1233.
    1101. 000.0 0011. 00.00 2333. 0000. 12.22 0111. 00010 1212. 1122. 112.2 110.0 2121. 22.22 3222. 222.2 223.2
    222.2 22.12 2222. 111.1
""")
FLEISS_1971 = rows("""
    444444 222555 233335 555555 222444 113333 333355 113334 114444 555555 144444 124444 222333 144444 224445 333335
    111455 111112 224444 133555 555555 244444 224555 114444 144445 222224 111155 224444 133333 555555
""")


@pytest.mark.parametrize(
    ("items", "scale", "expected"),
    [
        (KRIPPENDORFF_4X12, "nominal", 0.743421),
        (KRIPPENDORFF_4X12, "ordinal", 0.815388),
        (KRIPPENDORFF_4X12, "interval", 0.849107),
        (KRIPPENDORFF_3X15, "nominal", 0.691358),
        (KRIPPENDORFF_3X15, "interval", 0.810845),
        (HAYES_2007, "nominal", 0.47651),
        (HAYES_2007, "ordinal", 0.759829),
        (HAYES_2007, "interval", 0.757378),
    ],
)
def test_alpha_matches_krippendorffs_examples(items, scale, expected):
    assert value_of("alpha", items, scale, order=list("012345")) == pytest.approx(expected, abs=1e-6)


def test_fleiss_kappa_matches_the_diagnoses_of_1971():
    assert value_of("fleiss_kappa", FLEISS_1971) == pytest.approx(0.430245, abs=1e-6)


def test_fleiss_kappa_matches_the_example_with_fourteen_raters():
    counts = [
        [0, 0, 0, 0, 14],
        [0, 2, 6, 4, 2],
        [0, 0, 3, 5, 6],
        [0, 3, 9, 2, 0],
        [2, 2, 8, 1, 1],
        [7, 7, 0, 0, 0],
        [3, 2, 6, 3, 0],
        [2, 5, 3, 2, 2],
        [6, 5, 2, 1, 0],
        [0, 2, 2, 3, 7],
    ]
    items = [[label for label, count in enumerate(row) for _ in range(count)] for row in counts]
    assert value_of("fleiss_kappa", items) == pytest.approx(0.209931, abs=1e-6)


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ([[88, 14, 18], [10, 40, 10], [2, 6, 12]], 0.491525),
        ([[13, 0, 0], [0, 20, 7], [0, 4, 56]], 0.796409),
        ([[0, 4, 1], [0, 8, 0], [0, 1, 5]], 0.484163),
    ],
)
def test_cohen_kappa_matches_published_tables(table, expected):
    items = [(first, second) for first, row in enumerate(table) for second, n in enumerate(row) for _ in range(n)]
    summary = summary_of(items)
    assert summary.measures["cohen_kappa"].value == pytest.approx(expected, abs=1e-6)
    assert summary.pairs[0].measures["cohen_kappa"].value == pytest.approx(expected, abs=1e-6)


def test_masi_alpha_matches_the_example_with_empty_sets():
    items = [
        ["", ""],
        ["A", ""],
        ["A", "A"],
        ["A", "B"],
        ["AB", "A"],
        ["AB", "AC"],
        ["ABC", "ABC"],
        ["C", "AC"],
        ["C", "AC"],
    ]
    sets = [[frozenset(answer) for answer in item] for item in items]
    assert value_of("alpha", sets, "masi") == pytest.approx(0.273081, abs=1e-6)
    assert value_of("observed", sets, "masi") == pytest.approx(3 / 9)


def test_hatecheck_gives_its_known_kappa_and_alpha():
    with shared("hatecheck/all_annotations.csv").open(encoding="utf-8", newline="") as file:
        items = [[row[f"label_{number}"] or None for number in range(1, 11)] for row in csv.DictReader(file)]
    summary = summary_of(items)
    assert (summary.items, summary.annotators) == (3901, 10)
    assert round(summary.measures["fleiss_kappa"].value, 4) == 0.9285
    assert round(summary.measures["alpha"].value, 4) == 0.9285
