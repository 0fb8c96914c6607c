"""A process's memory, as Linux reports it."""

import re
from pathlib import Path


def _mebibytes(pid: int, file: str, line: str) -> float:
    return int(re.findall(rf"{line}:\s+(\d+)", Path(f"/proc/{pid}/{file}").read_text())[0]) / 1024


def together(pids: list[int]) -> float:
    """Forked processes share most of their pages, and each of those counts once."""
    return sum(_mebibytes(pid, "smaps_rollup", "Pss") for pid in pids)


def peak(pid: int) -> float:
    return _mebibytes(pid, "status", "VmHWM")


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")
