"""Labelling while others hold connections open or load slow pages, and a class that signs in at once."""

import resource
import shutil
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import requests

from benchmarks.speed import desk
from benchmarks.speed.figures import Options, Row, Times
from benchmarks.speed.million import filled
from benchmarks.speed.server import Server, request

_CONNECTIONS, _CLASS, _TIMES = 1000, 200, 3
_PASSWORD = "seven green herons"
# Each goes through every answer, and the answers that arrive meanwhile keep the reports out of the cache.
_SLOW = (
    "/p/letters/agreement/",
    "/p/letters/annotators/",
    "/api/v1/projects/letters/export/",
    "/p/letters/agreement/pairs/",
)
_SLOW_SECONDS = 0.5
_PEOPLE = f"""
from django.contrib.auth.hashers import make_password
from django.test import Client
from apps.people.tokens.services import create_token
from apps.people.models import User
from apps.projects.models import Member, Project
project, password = Project.objects.get(slug="letters"), make_password("{_PASSWORD}")
def member(name, role):
    user = User.objects.create(username=name, password=password)
    Member.objects.create(project=project, user=user, role=role)
    return user
for number in range({_CLASS}):
    member(f"student-{{number}}", "annotator")
for number in range(24):
    user, client = member(f"manager-{{number}}", "manager"), Client()
    client.force_login(user)
    print(create_token(actor=user, owner=user, name="bench"), client.cookies["sessionid"].value)
"""
_WAYS: dict[str, Callable[[Server, str, int], Times]] = {"page": desk.labelling, "API": desk.labelling_by_api}


def _against_idle(work: str, server: Server, idle: dict[str, Times], rounds: int) -> Iterator[Row]:
    for way, measure in _WAYS.items():
        busy = measure(server, desk.SLUG, rounds)
        ratio = busy.p95 / idle[way].p95
        yield Row(f"Labelling by {way}, {work}", f"{busy}: {ratio:.1f} times", f"{_TIMES} times", ratio <= _TIMES)


@contextmanager
def _connections_held(server: Server) -> Iterator[None]:
    """A third each idle after a request, halfway through the headers, and halfway through a body."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2 * _CONNECTIONS), hard))
    with ExitStack() as stack:
        address = urlsplit(server.site.url).netloc
        held = [stack.enter_context(closing(HTTPConnection(address, timeout=30))) for _ in range(_CONNECTIONS)]
        for connection in held:
            _check_health(connection)
        for connection in held[1::3]:
            connection.send(b"GET /healthz HTTP/1.1\r\nHost: local")
        for connection in held[2::3]:
            connection.send(b"POST /sign-in/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\nhalf")
        yield
        for connection in held[::3]:
            _check_health(connection)  # which fails if the server has dropped it


def _check_health(connection: HTTPConnection) -> None:
    connection.request("GET", "/healthz")
    assert connection.getresponse().read() == b"ok"


@contextmanager
def _slow_pages(server: Server, managers: list[dict[str, str]]) -> Iterator[None]:
    """Each manager loads a page over and over."""
    stop = threading.Event()

    def load(number: int) -> None:
        while not stop.is_set():
            request(server.site.url, "GET", _SLOW[number % len(_SLOW)], managers[number])

    with ThreadPoolExecutor(len(managers)) as pool:
        loading = [pool.submit(load, number) for number in range(len(managers))]
        try:
            time.sleep(1)
            yield
        finally:
            stop.set()
    for each in loading:
        each.result()


def _class_row(server: Server) -> Row:
    def start_labelling(number: int) -> float:
        with requests.Session() as browser:
            browser.trust_env = False
            address = f"{server.site.url}/sign-in/?next=/p/{desk.SLUG}/label/"
            form = {"csrfmiddlewaretoken": browser.get(address).cookies["csrftoken"], "password": _PASSWORD}
            assert "data-item" in browser.post(address, form | {"username": f"student-{number}"}).text
        return time.perf_counter() - start

    start = time.perf_counter()
    with ThreadPoolExecutor(_CLASS) as pool:
        seconds = list(pool.map(start_labelling, range(_CLASS)))
    figure = f"half within {statistics.median(seconds):.0f} s, all within {max(seconds):.0f} s"
    return Row(f"{_CLASS} people sign in at once, until each has an item", figure, "nobody is refused", True)


def run(options: Options) -> Iterator[Row]:
    server = filled(options, options.items // 2)
    printed = server.site.python(_PEOPLE).split()
    managers = [
        {"Authorization": f"Bearer {token}", "Cookie": f"sessionid={session}"}
        for token, session in zip(printed[::2], printed[1::2], strict=True)
    ]
    with server:
        idle = {way: measure(server, desk.SLUG, options.rounds) for way, measure in _WAYS.items()}
        yield from (Row(f"Labelling by {way}, idle", str(times)) for way, times in idle.items())
        with _connections_held(server):
            yield from _against_idle(f"beside {_CONNECTIONS:,} open connections", server, idle, options.rounds)
        alone = []
        for path in _SLOW:
            desk.labelling(server, desk.SLUG, 1)
            alone.append(request(server.site.url, "GET", path, managers[0])[1])
        figure = f"{min(alone):.1f} to {max(alone):.1f} s"
        yield Row("The slow pages, each alone", figure, f"over {_SLOW_SECONDS} s", min(alone) > _SLOW_SECONDS)
        for count in (8, len(managers)):
            with _slow_pages(server, managers[:count]):
                yield from _against_idle(f"beside {count} slow pages", server, idle, options.rounds)
        yield _class_row(server)
    shutil.rmtree(server.site.home)  # with its class, it is no use to another run
