"""What an analysis finds, ready for a page, a spreadsheet or a terminal."""

from dataclasses import dataclass, field

from django.utils.text import capfirst

from apps.analysis.random_sample import RandomSample
from apps.analysis.statistics.results import GroupMean, SignificanceTest
from apps.analysis.wording import Phrases
from apps.core.plots import Plot, Point


@dataclass(frozen=True)
class Section:
    title: str
    sentence: str
    tests: list[tuple[str, SignificanceTest]]  # each with what it compares
    means: list[tuple[str, GroupMean]] = field(default_factory=list)
    plot: Plot | None = None
    words: Phrases | None = None  # where they are not the report's


@dataclass(frozen=True)
class Report:
    words: Phrases
    left_out: list[str]
    obstacle: str = ""  # why there are no sections
    rests_on: str = ""  # how many items, and where their labels come from
    sections: list[Section] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    missing_sample: RandomSample | None = None  # where the obstacle is that people have read none
    why_people_only: str = ""  # predictions were asked for, and could not be used

    @property
    def charts(self) -> dict[str, Plot]:
        """By the name of their download."""
        return dict(zip(("svg", "split-svg"), (each.plot for each in self.sections if each.plot), strict=False))

    @property
    def is_corrected(self) -> bool:
        """Its figures use predictions, and each has the people's alone beside it."""
        return self.words.spec.uses_predictions and not self.why_people_only


def plot_of(title: str, names: str, means: list[tuple[str, GroupMean]], hues: list[int], words: Phrases) -> Plot:
    def point(name: str, mean: GroupMean, hue: int) -> Point:
        beside = point(name, mean.people_only, hue) if mean.people_only else None
        return Point(name, mean.n, mean.value, mean.interval, mean.reason, hue, beside)

    points = [point(name, each, hue) for (name, each), hue in zip(means, hues, strict=True)]
    legend = ("Corrected", "People only") if any(each.beside for each in points) else None
    measure, include = capfirst(words.measure), [0] if words.is_rate else []
    return Plot(title, points, measure, names, is_share=words.is_rate, include=include, legend=legend)
