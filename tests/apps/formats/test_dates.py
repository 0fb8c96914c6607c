from datetime import UTC, datetime

import pytest

from apps.formats.dates import Dates
from apps.formats.values import RowError


@pytest.mark.parametrize(
    "written",
    [
        "2024-05-17 21:30",
        "2024/5/17 21:30:00 UTC",
        "2024-05-17T23:30:00+02:00",
        "2024-05-17 23:30:00 +0200",
        "17.05.2024 21:30",
        "17/05/2024, 21:30:00",
        "5/17/24 9:30\u202fPM",
        "17-May-24 21:30",
        "May 17th, 2024 at 9:30 p.m.",
        "Friday, 17 May 2024 21:30:00 GMT",
        "Fri May 17 21:30:00 +0000 2024",
        "Fri May 17 2024 23:30:00 GMT+0200",
        "17. 5. 2024 21:30",
        "17. May 2024 9:30 PM",
        "1715981400,0",
        1715981400000,
    ],
)
def test_every_spelling_gives_the_same_moment(written):
    assert Dates().read(written, "it") == datetime(2024, 5, 17, 21, 30, tzinfo=UTC)


@pytest.mark.parametrize(
    "written",
    [
        "45429",
        "31/02/2024",
        "13/13/2024",
        "May 2024",
        "17 May 2024 13:00 PM",
        "soon",
        "17 May",
        "010224",
        "01 02 2024",
        "32/01/05",
        "17 May 2024 9:30 CST",
    ],
)
def test_what_is_no_date_is_refused(written):
    with pytest.raises(RowError, match="ISO 8601"):
        Dates().read(written, "it")


@pytest.mark.parametrize(
    ("order", "others", "month"), [("dmy", [], 2), ("mdy", [], 1), (None, ["17/05/2024"], 2), (None, ["5/17/24"], 1)]
)
def test_day_and_month_are_settled_by_the_option_or_the_other_dates(order, others, month):
    assert Dates(order, lambda: others).read("01/02/2024", "it").month == month


@pytest.mark.parametrize(
    ("order", "others"), [(None, ["03/04/2024"]), (None, ["17/05/2024", "05/17/2024"]), ("mdy", ["17/05/2024"])]
)
def test_doubt_and_contradiction_name_the_option(order, others):
    dates = Dates(order, lambda: others)
    with pytest.raises(RowError, match="--date-order"):
        [dates.read(each, "it") for each in ["01/02/2024", *others]]


def test_two_digit_years_run_from_1969_to_2068():
    assert [Dates().read(f"17/05/{year}", "it").year for year in ("69", "00", "68")] == [1969, 2000, 2068]


def test_a_date_with_its_year_first_has_its_month_next_whatever_the_order():
    assert Dates("dmy").read("2024/1/2", "it") == datetime(2024, 1, 2, tzinfo=UTC)
