"""The web process: its memory, its restart, and how it fares beside the workers."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.speed import desk, memory
from benchmarks.speed.figures import Options, Row
from benchmarks.speed.server import Server
from benchmarks.speed.texts import items_file, name_span, texts
from tests.servers import wait_for

_FINALS = 1000
_BASE = "sentence-transformers/all-MiniLM-L6-v2"


def _job(server: Server, slug: str) -> dict[str, Any]:
    return server.api("GET", f"projects/{slug}/jobs/")[0]["results"][-1]


def _until(server: Server, slug: str, condition: Callable[[dict[str, Any]], bool]) -> None:
    wait_for(lambda: condition(job := _job(server, slug)) or job["state"] == "failed", f"the job of {slug}", 600)
    assert (job := _job(server, slug))["state"] == "running", job["message"]


def run(options: Options) -> Iterator[Row]:
    server = desk.with_project(options, options.items // 10)
    for slug in ("training", "arriving"):
        server.site.run("project", "create", slug, "--task", "spans")
    with server:
        desk.labelling(server, desk.SLUG, 10)
        server.site.stop()
        start = time.perf_counter()
        server.site.up()
        server.call("GET", f"/p/{desk.SLUG}/label/")
        seconds = time.perf_counter() - start
        yield Row("From starting `up` again to the labelling page", f"{seconds:.1f} s", "3 s", seconds <= 3)

        finals = [{"text": text, "spans": [name_span(text)]} for text in texts(_FINALS)]
        server.api("POST", "projects/training/items/", {"items": finals})
        time.sleep(15)  # for the workers to start, and the search index to catch up
        idle = desk.labelling(server, desk.SLUG, options.rounds)
        size = memory.together(server.site.web_processes())
        yield Row("The web processes together, idle after labelling", f"{size:.0f} MiB", "150 MiB", size < 150)

        server.api("POST", "projects/training/taggers/", {"tagger": "ner", "base": _BASE, "settings": {"epochs": 500}})
        _until(server, "training", lambda job: job["message"] == "Training" and job["done"] > 0)
        server.site.run("import", "arriving", items_file(options.folder, 5 * options.items), "--queue")
        # The import's second half is the harder one for annotators, since it writes.
        _until(server, "arriving", lambda job: job["message"] == "Saving items")
        busy = desk.labelling(server, desk.SLUG, options.rounds)
        assert all(_job(server, slug)["state"] == "running" for slug in ("training", "arriving")), "a job ended early"
        figure = f"{busy}: {busy.p95 / idle.p95:.1f} times the idle p95 of {idle.p95:.1f} ms"
        yield Row("Labelling beside a training and an import", figure, "3 times", busy.p95 <= 3 * idle.p95)
