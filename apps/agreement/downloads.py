"""The report's tables as CSV and its charts as SVG. A page gives one of its own for `?download=NAME.csv` or `.svg`."""

import csv
import io
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from django.utils.safestring import SafeString, mark_safe

from apps.agreement import drawings, layout
from apps.agreement.anchoring import Anchoring
from apps.agreement.breakdowns import Subset
from apps.agreement.by_trait import RaterGroup
from apps.agreement.drawings import Cell
from apps.agreement.measures.estimate import Estimate
from apps.agreement.measures.pair_list import Pair
from apps.agreement.measures.summary import LabelFigures
from apps.agreement.position import PositionBias
from apps.agreement.questions import QuestionRow
from apps.core.plots import Plot
from apps.core.wording import counted, fixed
from apps.formats.columns import escape
from apps.projects.models import Project

Row = dict[str, Any]
NOTHING = "(nothing)"


@dataclass(frozen=True)
class Download:
    title: str
    rows: Iterable[Row]  # read only if they are asked for
    draw: Callable[[], SafeString] | None = None
    note: str = "Lines are 95% intervals, and n counts items."

    @classmethod
    def of(cls, plot: Plot, rows: Iterable[Row], note: str = note) -> "Download":
        return cls(plot.title, rows, lambda: mark_safe(plot.svg()), note)

    @property
    def has_chart(self) -> bool:
        return self.draw is not None


def response(project: Project, offered: Mapping[str, Download], wanted: str) -> HttpResponse | None:
    """None if there is no such download."""
    name, _, ending = wanted.rpartition(".")
    about = [project.focus.key] if project.focus and project.has_several_questions else []
    if (download := offered.get(name)) and ending == "csv":
        content, media_type = _as_csv(download.rows), "text/csv; charset=utf-8"
    elif download and download.draw and ending == "svg":
        note = f"{', '.join([project.name, *about])}. {download.note}"
        content, media_type = drawings.standalone(download.draw(), download.title, note).encode(), "image/svg+xml"
    else:
        return None
    disposition = content_disposition_header(True, "-".join([project.slug, *about, wanted])) or ""
    return HttpResponse(content, content_type=media_type, headers={"Content-Disposition": disposition})


def _as_csv(rows: Iterable[Row]) -> bytes:
    writer = csv.writer(text := io.StringIO())
    for number, row in enumerate(rows):
        if not number:
            writer.writerow(row)
        writer.writerow(escape(cell) if isinstance(cell, str) else cell for cell in row.values())
    # Without the mark, a spreadsheet guesses at the encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")


# Rows. Each has one figure, unrounded and under its name in the JSON.


def figures(measures: Mapping[str, Estimate], /, **about: Any) -> Iterator[Row]:
    for name, each in measures.items():
        low, high = each.ci or (None, None)
        figure = {"items": each.n, "value": each.value, "low": low, "high": high, "reason": each.reason}
        yield {**about, "measure": name, **figure}


def of_questions(rows: Sequence[QuestionRow]) -> Iterator[Row]:
    for row in rows:
        for figure in figures({row.measure: row.estimate}, question=row.question.key, annotators=row.annotators):
            yield figure | asdict(row.coverage)


def of_position(bias: PositionBias) -> Iterator[Row]:
    """Everyone together, under no name, and then each annotator."""
    for name, share in [("", bias.overall), *bias.by_annotator.items()]:
        about = {"annotator": name, "readings": share.readings, "undecided": share.undecided}
        yield from figures({"shown_first": share.first}, **about, chance=share.chance)


def of_cells(cells: Mapping[frozenset[str], int]) -> Iterator[Row]:
    for count, one, other in sorted((-count, max(cell), min(cell)) for cell, count in cells.items()):
        yield {"one_gave": one or NOTHING, "other_gave": other or NOTHING, "times": -count}


def of_labels(labels: Sequence[LabelFigures]) -> Iterator[Row]:
    for each in labels:
        yield from figures(each.measures, label=each.label, uses=each.uses)


def of_pairs(pairs: Iterable[Pair]) -> Iterator[Row]:
    for pair in pairs:
        yield from figures(pair.measures, first=pair.first, second=pair.second)


def of_subsets(subsets: Sequence[Subset], by: str) -> Iterator[Row]:
    for subset in subsets:
        yield from figures(subset.measures, by=by, group=subset.name)


def of_contrasts(found: Anchoring) -> Iterator[Row]:
    for name, contrast in found.agreement.items():
        for side, estimate in vars(contrast).items():
            yield from figures({name: estimate}, side=side)


def of_mistakes(found: Anchoring) -> Iterator[Row]:
    for name, rate in (("accepted", found.accepted), ("unprompted", found.unprompted)):
        yield from figures({name: rate.estimate}, count=rate.hits, of=rate.cases)
    yield from figures({"excess": found.excess}, count=None, of=None)


def of_raters(trait: str, groups: Sequence[RaterGroup], part: str) -> Iterator[Row]:
    """`part` is "agreement", "mean" or "shares"."""
    for group in groups:
        about = {"trait": trait, "group": group.name, "raters": group.raters, "readings": group.readings}
        if part == "agreement":
            yield from figures(group.measures | ({"alpha_across": group.across} if group.across else {}), **about)
        elif part == "mean" and group.mean:
            yield from figures({"mean": group.mean}, **about)
        else:
            for label, share in group.shares.items():
                yield from figures({"share": share}, **about, label=label)


# The two shaded tables


def confusion_drawing(grid: layout.Grid) -> SafeString:
    rows = [
        (name or NOTHING, [Cell([f"{cell['count']:,}"], cell["shade"], cell["agrees"]) for cell in cells])
        for name, cells in grid
    ]
    return drawings.matrix([name for name, _ in rows], rows)


def heat_map_drawing(columns: Sequence[str], grid: layout.Grid) -> SafeString:
    def lines(estimate: Estimate | None) -> list[str]:
        if not estimate:
            return ["none shared"]
        if not estimate.ci:
            return ["undefined", "nothing varies", counted(estimate.n, "item")]
        interval = " to ".join(fixed(end, 2) for end in estimate.ci)
        return [fixed(estimate.value, 2), interval, counted(estimate.n, "item")]

    rows = [(name, [Cell(lines(cell["estimate"]), cell["shade"]) for cell in cells]) for name, cells in grid]
    return drawings.matrix(columns, rows)
