"""A report's figures as rows: rounded for reading, and unrounded for a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from apps.analysis.sections import Report, Section
from apps.analysis.statistics.results import SignificanceTest
from apps.analysis.wording import Phrases, number
from apps.core.wording import p_value
from apps.formats.columns import escape

_HEADER = (
    *("part", "row", "name", "n", "clusters", "value", "low", "high"),
    *("test", "statistic", "df", "df2", "p", "p_holm", "effect_measure", "effect", "note"),
)
_PEOPLE_ONLY = ("people_only", "people_only_low", "people_only_high", "people_only_p")


def readable(section: Section, words: Phrases) -> list[dict[str, Any]]:
    return [{"compared": compared, "test": each, **_rounded(each, words)} for compared, each in section.tests]


def _rounded(test: SignificanceTest, words: Phrases) -> dict[str, str]:
    shown = {}
    if test.p is not None:
        shown["p"] = p_value(test.p)
    if test.adjusted_p is not None:
        shown["holm"] = p_value(test.adjusted_p)
    if test.statistic is not None:
        df = ", ".join(f"{each:.1f}".removesuffix(".0") for each in test.df)
        shown["statistic"] = f"{test.symbol}{df and f'({df})'} = {test.statistic:z.2f}".replace("-", "−")
    if test.difference is not None and test.interval:
        shown["difference"] = words.difference(test.difference) + " points" * words.is_rate
        shown["interval"] = " to ".join(map(words.difference, test.interval))
    if test.effect is not None:
        shown["effect"] = number(round(test.effect, 6))
    if test.people_only:
        shown |= {f"people_{key}": text for key, text in _rounded(test.people_only, words).items()}
    return shown


def records(report: Report) -> Iterator[dict[str, Any]]:
    for section in report.sections:
        for name, mean in section.means:
            low, high = mean.interval or (None, None)
            figures = {"n": mean.n, "clusters": mean.clusters, "value": mean.value, "low": low, "high": high}
            if alone := mean.people_only:
                figures |= dict(zip(_PEOPLE_ONLY, (alone.value, *(alone.interval or (None, None))), strict=False))
            yield {"part": section.title, "row": "group", "name": name, **figures, "note": mean.reason}
        for name, test in section.tests:
            yield {"part": section.title, "row": "test", "name": name, **_unrounded(test)}
        yield {"part": section.title, "row": "sentence", "note": section.sentence}
    yield {"row": "rests on", "note": report.rests_on or report.obstacle}
    yield from ({"row": "people only", "note": note} for note in [report.why_people_only] if note)
    yield from ({"row": "left out", "note": note} for note in report.left_out)
    yield from ({"row": "caution", "note": note} for note in report.cautions)


def _unrounded(test: SignificanceTest) -> dict[str, Any]:
    low, high = test.interval or (None, None)
    alone = test.people_only
    beside = (alone.difference, *(alone.interval or (None, None)), alone.p) if alone else ()
    return {
        "n": test.n,
        "clusters": test.clusters,
        "value": test.difference,
        "low": low,
        "high": high,
        "test": test.method,
        "statistic": test.statistic,
        **dict(zip(("df", "df2"), test.df, strict=False)),
        "p": test.p,
        "p_holm": test.adjusted_p,
        "effect_measure": test.effect_name,
        "effect": test.effect,
        "note": test.reason or test.detail,
        **dict(zip(_PEOPLE_ONLY, beside, strict=False)),
    }


def as_csv(report: Report) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, _HEADER + _PEOPLE_ONLY * report.is_corrected)
    writer.writeheader()
    for record in records(report):
        writer.writerow({key: escape(cell) if isinstance(cell, str) else cell for key, cell in record.items()})
    # Without the mark, a spreadsheet guesses at the encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")
