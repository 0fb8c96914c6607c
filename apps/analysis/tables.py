"""A report's figures as rows: rounded for reading, and whole for a spreadsheet."""

import csv
import io
from collections.abc import Iterator
from typing import Any

from apps.analysis.report import Part, Report
from apps.analysis.statistics.results import Finding
from apps.analysis.wording import Words, number, p_value
from apps.formats.columns import escape

_HEADER = (
    *("part", "row", "name", "n", "clusters", "value", "low", "high"),
    *("test", "statistic", "df", "df2", "p", "p_holm", "effect_measure", "effect", "note"),
)


def readable(part: Part, words: Words) -> list[dict[str, Any]]:
    return [{"compared": compared, "finding": each, **_rounded(each, words)} for compared, each in part.findings]


def _rounded(finding: Finding, words: Words) -> dict[str, str]:
    shown = {}
    if finding.p is not None:
        shown["p"] = p_value(finding.p)
    if finding.adjusted_p is not None:
        shown["holm"] = p_value(finding.adjusted_p)
    if finding.statistic is not None:
        df = ", ".join(f"{each:.1f}".removesuffix(".0") for each in finding.df)
        shown["statistic"] = f"{finding.symbol}({df}) = {finding.statistic:.2f}".replace("-", "−")
    if finding.difference is not None and finding.interval:
        shown["difference"] = words.difference(finding.difference) + " points" * words.is_rate
        shown["interval"] = " to ".join(map(words.difference, finding.interval))
    if finding.effect is not None:
        shown["effect"] = number(round(finding.effect, 6))
    return shown


def records(report: Report) -> Iterator[dict[str, Any]]:
    for part in report.parts:
        for name, level in part.levels:
            low, high = level.interval or (None, None)
            figures = {"n": level.n, "clusters": level.clusters, "value": level.value, "low": low, "high": high}
            yield {"part": part.title, "row": "group", "name": name, **figures, "note": level.reason}
        for name, finding in part.findings:
            yield {"part": part.title, "row": "test", "name": name, **_whole(finding)}
        yield {"part": part.title, "row": "sentence", "note": part.sentence}
    yield {"row": "rests on", "note": report.rests_on or report.obstacle}
    yield from ({"row": "left out", "note": note} for note in report.left_out)
    yield from ({"row": "caution", "note": note} for note in report.cautions)


def _whole(finding: Finding) -> dict[str, Any]:
    low, high = finding.interval or (None, None)
    return {
        "n": finding.n,
        "clusters": finding.clusters,
        "value": finding.difference,
        "low": low,
        "high": high,
        "test": finding.method,
        "statistic": finding.statistic,
        **dict(zip(("df", "df2"), finding.df, strict=False)),
        "p": finding.p,
        "p_holm": finding.adjusted_p,
        "effect_measure": finding.effect_name,
        "effect": finding.effect,
        "note": finding.reason or finding.detail,
    }


def as_csv(report: Report) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, _HEADER)
    writer.writeheader()
    for record in records(report):
        writer.writerow({key: escape(cell) if isinstance(cell, str) else cell for key, cell in record.items()})
    # Without the mark, a spreadsheet guesses at the encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")
