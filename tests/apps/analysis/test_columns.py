import numpy as np
import pytest

from apps.analysis.columns import Column


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ([" 0.5", 2, "-1e-3", ".5", "+3."], [0.5, 2, -0.001, 0.5, 3]),
        (["0,35", "1,234", "2"], [0.35, 1.234, 2]),
        (["1,234", "12,345.5", "7"], [1234, 12345.5, 7]),
        (["nan", "inf", "1e999", "1_0", True, None, "", [1], 10**400], [np.nan] * 9),
    ],
)
def test_numbers_are_recognised_however_a_file_writes_them(cells, numbers):
    np.testing.assert_array_equal(Column("c", cells).numbers, numbers)


def test_a_value_is_one_group_whatever_its_type_and_numbers_come_in_order():
    grouping = Column("c", [10, "10", 10.0, "9", None, " ", "b", "A ", False, 0]).grouping()
    assert grouping.names == ["0", "9", "10", "A", "b", "false"]
    assert list(grouping.codes) == [2, 2, 2, 1, -1, -1, 4, 3, 5, 0]


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        ([*range(1, 21), "n/a"], ["1 to 5", "6 to 10", "11 to 15", "16 to 20"]),
        ([0] * 90 + list(range(1, 15)), ["0", "1 to 14"]),
        ([20] * 90 + list(range(1, 15)), ["1 to 14", "20"]),
    ],
)
def test_many_numbers_are_grouped_at_their_quartiles(cells, names):
    assert Column("c", cells).grouping().names == names


def test_the_digits_of_an_id_are_names():
    assert len(Column("author_id", range(20)).grouping().names) == 20
