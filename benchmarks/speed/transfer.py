"""Import and export through the API, and how their time and memory grow."""

import json
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path

from benchmarks.speed import memory
from benchmarks.speed.figures import Options, Row
from benchmarks.speed.server import Server
from benchmarks.speed.texts import LABELS, items_file

_BOUNDARY = "doubleread-benchmark"
_SECONDS_BETWEEN_POLLS = 0.05
_RUNS = 3


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float  # the process's peak

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.mebibytes:.0f} MiB"


def _files_worker(parent: int) -> int:
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it may end meanwhile
            is_child = f"\nPPid:\t{parent}\n" in (process / "status").read_text()
            if is_child and b"--queues\0files\0" in (process / "cmdline").read_bytes():
                return int(process.name)
    raise RuntimeError("The server has no files worker.")


def _import(server: Server, slug: str, path: Path, count: int) -> float:
    """Seconds from the upload's first byte until the job is seen to be done."""
    head = f'--{_BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{path.name}"\r\n\r\n'
    body = head.encode() + path.read_bytes() + f"\r\n--{_BOUNDARY}--\r\n".encode()
    kind, start = f"multipart/form-data; boundary={_BOUNDARY}", time.perf_counter()
    job = json.loads(server.call("POST", f"/api/v1/projects/{slug}/imports/", body, Content_Type=kind)[0])
    while job["state"] in ("queued", "running"):
        time.sleep(_SECONDS_BETWEEN_POLLS)
        job = server.api("GET", f"projects/{slug}/jobs/{job['id']}/")[0]
    seconds = time.perf_counter() - start
    assert job["message"] == f"Added {count:,} items.", job["message"]
    return seconds


def _export(server: Server, slug: str, count: int) -> float:
    content, seconds = server.call("GET", f"/api/v1/projects/{slug}/export/")
    assert content.count(b"\n") == count
    return seconds


def _measure(options: Options, count: int) -> dict[str, Cost]:
    """In a home and processes of its own, so that no size inherits another's rows or memory."""
    shutil.rmtree(home := options.folder / "transfer", ignore_errors=True)
    with Server(home) as server:
        for slug in ("warm-up", "letters"):
            server.api("POST", "projects/", {"slug": slug, "task": "spans", "labels": LABELS})
        # Also waits for the worker to have started.
        _import(server, "warm-up", items_file(options.folder, 10), 10)
        _export(server, "warm-up", 10)
        web = server.site.server.pid
        imported = Cost(
            _import(server, "letters", items_file(options.folder, count), count), memory.peak(_files_worker(web))
        )
        for process in server.site.web_processes():
            memory.forget_peak(process)  # the upload's is not the export's
        exported = Cost(_export(server, "letters", count), max(map(memory.peak, server.site.web_processes())))
    shutil.rmtree(home)
    return {"import": imported, "export": exported}


def _typical(options: Options, count: int) -> dict[str, Cost]:
    """The run with the median time, since one that takes seconds is at the mercy of the machine's other work."""
    runs = [_measure(options, count) for _ in range(_RUNS)]
    return {work: sorted((run[work] for run in runs), key=attrgetter("seconds"))[_RUNS // 2] for work in runs[0]}


def _beside_peer(work: str, seconds: float, peer: float | None, times: int) -> Row:
    target = f"{times} times Label Studio"
    if peer is None:
        return Row(work, f"{seconds:.1f} s", target)
    return Row(work, f"{seconds:.1f} s: {peer / seconds:.1f} times faster", target, peer >= times * seconds)


def _growth(work: str, count: int, small: Cost, large: Cost) -> Row:
    longer, larger = large.seconds / small.seconds, large.mebibytes / small.mebibytes
    return Row(
        f"{work.capitalize()}, from {count:,} items to {10 * count:,}",
        f"{small} to {large}: {longer:.1f} times the time, {larger:.2f} times the memory",
        "12 times, 1.5 times",
        longer <= 12 and larger <= 1.5,
    )


def run(options: Options) -> Iterator[Row]:
    count = options.items
    middle = _typical(options, count)
    yield _beside_peer(f"Import of {count:,} texts", middle["import"].seconds, options.peer.get("import"), 3)
    yield _beside_peer(f"Export of {count:,} items", middle["export"].seconds, options.peer.get("export"), 50)
    small, large = _typical(options, count // 10), _measure(options, 10 * count)
    for work in middle:
        yield _growth(work, count // 10, small[work], middle[work])
        yield _growth(work, count, middle[work], large[work])
