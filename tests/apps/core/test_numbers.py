import pytest

from apps.core.numbers import as_number, column_numbers


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["0,35", "1,250", "2"], [0.35, 1.25, 2]),
        (["1.234,5", "2.000", "0.5"], [1234.5, 2000, 0.5]),
        (["1,234.5", "1,250", "0.5"], [1234.5, 1250, 0.5]),
        (["1,250", "950"], [1250, 950]),
        (["1,250", "1,250,000"], [1250, 1_250_000]),
        (["1,250", "12,500", "n/a"], [None, None, None]),
        (["1\xa0234,5", "12 000", "1 2"], [1234.5, 12_000, None]),
        (["nan", "1e999", "1,2,3", "-1e2"], [None, None, None, -100]),
    ],
)
def test_a_column_shows_how_its_numbers_are_written(texts, numbers):
    assert column_numbers(texts) == numbers


@pytest.mark.parametrize(
    ("text", "number"), [(" 3,5", 3.5), ("\N{MINUS SIGN}2", -2), ("0,250", 0.25), ("1,250", None), ("inf", None)]
)
def test_a_lone_number_is_read_only_if_it_is_unambiguous(text, number):
    assert as_number(text) == number
