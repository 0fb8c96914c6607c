"""Whole pages, and the annotator's desk, at ten times the middle size."""

import json
import re
import shutil
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from benchmarks.speed.desk import labelling
from benchmarks.speed.figures import Options, Row, Times
from benchmarks.speed.server import Server, request
from benchmarks.speed.texts import name_span
from tests.servers import Postgres

_PAGE_MS, _GROWTH = 100, 1.3
_LOADS, _WARM_UP = 20, 2
_TURNS = 4  # the two sizes take turns, so that a busy moment falls on both
_SECONDS_BETWEEN_ANSWERS = 0.1
_FILL = """
from doubleread.management.base import migrate
migrate()
from benchmarks.speed import filling
filling.home({count}, everything={everything})
"""
_COLLEAGUE = """
from apps.people.tokens.services import create_token
from apps.people.models import User
user = User.objects.get(username="colleague")
print(create_token(actor=user, owner=user, name="bench"))
"""


def filled(options: Options, count: int, *, database_url: str = "", everything: bool = False) -> Server:
    """With no worker. A home on SQLite is kept for the next run."""
    home = options.folder / f"{'postgresql' if database_url else 'sqlite'}-{count}{'-all' if everything else ''}"
    server, mark = Server(home, database_url=database_url, command="web"), home / "filled"
    if database_url or not mark.exists():
        shutil.rmtree(home, ignore_errors=True)
        server.site.run("shell", "--no-imports", "-c", _FILL.format(count=count, everything=everything))
        mark.touch()
    return server


@contextmanager
def _answers_arriving(server: Server) -> Iterator[None]:
    token = server.site.run("shell", "--no-imports", "-c", _COLLEAGUE).stdout.strip()
    headers, stop = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}, threading.Event()

    def post(path: str, body: object) -> bytes:
        return request(server.site.url, "POST", f"/api/v1/projects/letters/{path}", headers, json.dumps(body).encode())[
            0
        ]

    def label() -> None:
        while not stop.wait(_SECONDS_BETWEEN_ANSWERS):
            item = json.loads(post("next/", {}))
            post(f"items/{item['id']}/annotation/", {"spans": [name_span(item["text"])]})

    with ThreadPoolExecutor(1) as pool:
        colleague = pool.submit(label)
        try:
            yield
        finally:
            stop.set()
        colleague.result()


def pages(count: int) -> dict[str, tuple[str, str]]:
    """Each page's address, and a pattern by which it is known to show the right thing."""
    items, entries, late = "/p/letters/items/", "/p/letters/gazetteer/entries/", count * 9 // 10
    more, nothing = "Next page", "No item matches"
    return {
        "Home": ("/", r"Label \d"),
        "Overview": ("/p/letters/", f"{count:,}"),
        "Overview of an address project": ("/p/greetings/", f"{count // 40:,} set apart"),
        "Labelling page, first load": ("/p/letters/label/", "data-item"),
        "Item list": (items, more),
        "Item list, a late page": (f"{items}?after={late}", f"item-{late}<"),
        "Item list, in dispute": (f"{items}?state=dispute", more),
        "Item list, flagged": (f"{items}?state=flagged", "item-500<"),
        "Item list, set apart": ("/p/greetings/items/?state=set-apart", more),
        "Item list, a common final label": (f"{items}?label=PER", more),
        "Item list, a label that no final has": (f"{items}?label=LOC", nothing),
        "Search, a rare word": (f"{items}?q={late}", f"item-{late}<"),
        "Search, a common word": (f"{items}?q=ferry", more),
        "Search, a common word among the unlabelled": (f"{items}?q=ferry&state=new", more),
        "Search, a missing word": (f"{items}?q=zeppelin", nothing),
        "Search, a phrase of common words": (f"{items}?q={quote('ferry vote survey permit')}", r"item-\d+<"),
        "Search, a missing phrase of common words": (f"{items}?q={quote('the ferry wrote from')}", nothing),
        "Search, an id": (f"{items}?q=item-{late}", f"item-{late}<"),
        "Adjudication queue": ("/p/letters/adjudicate/1/next/", "letter 9"),
        "Gazetteer, errors": ("/p/letters/gazetteer/", "Mira Okoye"),
        "Gazetteer, entries": (entries, "Baba Bababa"),
        "Gazetteer, a late page": (f"{entries}?after={late}", "PER"),
        "Gazetteer, common letters inside names": (f"{entries}?q=imo", "imo"),
        "Gazetteer, rare letters inside names": (f"{entries}?q={quote('ake limo')}", "Bake Limoba"),
        "Gazetteer, a missing name": (f"{entries}?q=zeppelin", "zeppelin"),
        "Gazetteer, history": ("/p/letters/gazetteer/history/", f"{min(count, 10_000):,} entries"),
        "Review queue": ("/p/accounts/cases/", "@example.org"),
    }


def _page_rows(server: Server, count: int) -> Iterator[Row]:
    with _answers_arriving(server):
        for name, (path, pattern) in pages(count).items():
            loads = [server.call("GET", path) for _ in range(_WARM_UP + _LOADS)]
            assert re.search(pattern, loads[-1][0].decode()), f"{path} does not show “{pattern}”"
            times = Times.of([seconds for _, seconds in loads[_WARM_UP:]])
            yield Row(f"{name}, {count:,} rows", str(times), f"{_PAGE_MS} ms", times.median <= _PAGE_MS)


def _desk_row(options: Options, database: str, small: Server, large: Server) -> Row:
    rounds = max(1, options.rounds // _TURNS)
    turns = [[labelling(server, "letters", rounds).median for server in (small, large)] for _ in range(_TURNS)]
    few, many = (sum(medians) / _TURNS for medians in zip(*turns, strict=True))
    figure = f"{many:.1f} ms against {few:.1f} ms at {options.items // 10:,}: {many / few:.2f} times"
    work = f"Submit and next, {options.items * 10:,} items, half done, {database}"
    return Row(work, figure, f"{_GROWTH} times", many / few <= _GROWTH)


def _on_sqlite(options: Options) -> Iterator[Row]:
    with filled(options, options.items * 10, everything=True) as large:
        with filled(options, options.items // 10) as small:
            yield _desk_row(options, "SQLite", small, large)
        yield from _page_rows(large, options.items * 10)


def _on_postgresql(options: Options) -> Row:
    try:
        postgres = Postgres(durable=True).start()
    except pytest.skip.Exception as reason:
        return Row("Submit and next, PostgreSQL", f"not measured: {reason}", f"{_GROWTH} times")
    try:
        small = filled(options, options.items // 10, database_url=postgres.new_url())
        large = filled(options, options.items * 10, database_url=postgres.new_url())
        with small, large:
            return _desk_row(options, "PostgreSQL", small, large)
    finally:
        postgres.remove()


def run(options: Options) -> Iterator[Row]:
    yield from _on_sqlite(options)
    yield _on_postgresql(options)
