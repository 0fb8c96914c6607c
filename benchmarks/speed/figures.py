import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Options:
    folder: Path  # for homes and files; what is slow to build is kept here between runs
    items: int  # the middle size: others are a tenth of it and ten times it
    rounds: int
    device: str
    peer: dict[str, float]  # Label Studio's figures from this run, if any


@dataclass(frozen=True)
class Row:
    work: str
    figure: str
    target: str = ""
    is_met: bool | None = None

    def __str__(self) -> str:
        verdict = {True: "yes", False: "**no**", None: ""}[self.is_met]
        return f"| {self.work} | {self.figure} | {self.target} | {verdict} |"


@dataclass(frozen=True)
class Times:
    median: float  # in milliseconds
    p95: float

    @classmethod
    def of(cls, seconds: Sequence[float]) -> "Times":
        return cls(1000 * statistics.median(seconds), 1000 * sorted(seconds)[math.ceil(0.95 * len(seconds)) - 1])

    def __str__(self) -> str:
        return f"{self.median:.1f} ms, p95 {self.p95:.1f} ms"
