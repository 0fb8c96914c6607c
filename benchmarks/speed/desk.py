"""Submit an answer and get the next item."""

import json
import re
import shutil
from collections.abc import Iterator
from html import unescape
from urllib.parse import urlencode

from benchmarks.speed.figures import Options, Row, Times
from benchmarks.speed.server import Server
from benchmarks.speed.texts import LABELS, items_file, name_span

SLUG = "letters"
_WARM_UP = 10


def with_project(options: Options, items: int, *, command: str = "up") -> Server:
    """A new home with one spans project."""
    shutil.rmtree(home := options.folder / "desk", ignore_errors=True)
    server = Server(home, command=command)
    server.site.run("project", "create", SLUG, "--task", "spans", "--labels", ",".join(LABELS))
    server.site.run("import", SLUG, items_file(options.folder, items))
    return server


def _on_screen(card: bytes) -> tuple[str, str]:
    found = re.search(r'data-item="(\d+)".*?data-text[^>]*>(.*?)</p>', card.decode(), re.DOTALL)
    assert found, "no item was served"
    return found[1], unescape(found[2])


def labelling(server: Server, slug: str, rounds: int) -> Times:
    """As the labelling page does it: one request, whose reply is the next item's page."""
    card, seconds, seen = server.call("GET", f"/p/{slug}/label/")[0], [], set()
    headers = {"HX_Request": "true", "Content_Type": "application/x-www-form-urlencoded"}
    for done in range(_WARM_UP + rounds):
        item, text = _on_screen(card)
        seen.add(item)
        form = urlencode({"spans": json.dumps([name_span(text)]), "done": done, "total": 10**6}).encode()
        card, taken = server.call("POST", f"/p/{slug}/label/{item}/answer/", form, **headers)
        seconds.append(taken)
    assert len(seen) == len(seconds), "an item was served twice"
    return Times.of(seconds[_WARM_UP:])


def labelling_by_api(server: Server, slug: str, rounds: int) -> Times:
    """In two requests, as the peer is measured."""
    seconds = []
    for _ in range(_WARM_UP + rounds):
        item, fetching = server.api("POST", f"projects/{slug}/next/")
        answer = {"spans": [name_span(item["text"])]}
        seconds.append(fetching + server.api("POST", f"projects/{slug}/items/{item['id']}/annotation/", answer)[1])
    return Times.of(seconds[_WARM_UP:])


def run(options: Options) -> Iterator[Row]:
    with with_project(options, options.items, command="web") as server:
        for how, measure in (("the API, two requests", labelling_by_api), ("the labelling page", labelling)):
            times, work = measure(server, SLUG, options.rounds), f"Submit and next, {options.items:,} items, {how}"
            if not options.peer:
                yield Row(work, str(times))
                continue
            median, p95 = options.peer["median"] / times.median, options.peer["p95"] / times.p95
            yield Row(
                work, f"{times}: {median:.1f} and {p95:.1f} times", "10 times Label Studio", min(median, p95) >= 10
            )
