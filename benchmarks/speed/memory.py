"""A process's memory, as Linux reports it."""

import re
from pathlib import Path


def _mebibytes(pid: int, line: str) -> float:
    return int(re.findall(rf"{line}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0]) / 1024


def resident(pid: int) -> float:
    return _mebibytes(pid, "VmRSS")


def peak(pid: int) -> float:
    return _mebibytes(pid, "VmHWM")


def forget_peak(pid: int) -> None:
    Path(f"/proc/{pid}/clear_refs").write_text("5")
