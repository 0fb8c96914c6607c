"""Nobody can stop everyone. Nothing is timed: what should not wait is answered while the rest is held up."""

import hashlib
import json
import os
import resource
import signal
import sys
import time
from contextlib import ExitStack, closing, suppress
from http.client import IncompleteRead
from pathlib import Path

import pytest

from tests.servers import wait_for
from tests.serving.conftest import Served
from tests.serving.pages import LINE, LINES

pytestmark = pytest.mark.once
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc and processor affinity")
API = "/api/v1/projects/p"
_FILL = """
from django.core.management import call_command
from django.test import Client
from apps.people.tokens.services import create_token
from apps.people.models import User
from apps.projects.models import Member, Project
call_command("project", "create", "p", "--task", "classify", "--labels", "yes,no")
for name in ("ann", "ben"):
    user = User.objects.create(username=name)
    for role in ("manager", "annotator"):
        Member.objects.create(project=Project.objects.get(), user=user, role=role)
    client = Client()
    client.force_login(user)
    print(create_token(actor=user, owner=user, name="test"), client.cookies["sessionid"].value)
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    site = Served(tmp_path_factory.mktemp("served"), DOUBLEREAD_API_REQUESTS_PER_MINUTE="20")
    token, session, other_token, _ = site.python(_FILL).split()[-4:]
    site.in_browser = {"Cookie": f"sessionid={session}"}
    site.by_api = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    site.other = {"Authorization": f"Bearer {other_token}"}
    site.up(command="web")
    site.json(f"{API}/items/", "POST", json.dumps({"items": [{"text": f"Text {n}"} for n in range(9)]}), **site.by_api)
    yield site
    site.stop()


def labels_an_item(site):
    status, page = site.ask("/p/p/label/", **site.in_browser)
    item = site.json(f"{API}/next/", "POST", **site.by_api)
    saved = site.json(f"{API}/items/{item['id']}/annotation/", "POST", '{"label": "yes"}', **site.by_api)
    return status == 200 and item["text"].encode() in page and "yes" in json.dumps(saved)


def people(count):
    return [{"Cookie": f"sessionid=person{number}"} for number in range(count)]


def test_a_thousand_open_connections_keep_nobody_out(served):
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 < hard < 2000:
        pytest.skip("This machine allows too few open files")
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, 2000), hard))
    with ExitStack() as stack:
        held = [stack.enter_context(closing(served.connect())) for _ in range(1100)]
        kept_alive, half_headed, half_sent, not_reading = held[:500], held[500:800], held[800:1086], held[1086:]
        for each in half_headed:
            each.send(b"GET /healthz HTTP/1.1\r\nHost: loc")
        for each in half_sent:
            each.send(b"POST /upload/ HTTP/1.1\r\nHost: localhost\r\nContent-Length: 10\r\n\r\nhalf")
        for each, person in zip(not_reading, people(14), strict=True):
            each.request("GET", "/download/", headers=person)
        assert served.ask("/sign-in/")[0] == 200 and labels_an_item(served)
        for each in kept_alive[::50] * 2:
            each.request("GET", "/healthz")
            assert each.getresponse().read() == b"ok"
        half_headed[0].send(b"alhost\r\n\r\n")
        assert half_headed[0].sock.recv(12) == b"HTTP/1.1 200"
        assert not_reading[0].getresponse().read() == LINE * LINES


def test_where_files_are_few_a_newcomer_displaces_the_longest_quiet(own):
    site = own(most_files=256)
    with ExitStack() as stack:
        held = [stack.enter_context(closing(site.connect())) for _ in range(300)]
        assert site.ask("/sign-in/")[0] == 200
        assert held[0].sock.recv(1) == b""
    assert "Traceback" not in site.printed


def test_labelling_goes_on_while_twenty_pages_are_blocked(served):
    with served.blocking("many", people(20), begun=8):
        assert labels_an_item(served)


def test_labelling_goes_on_while_ones_own_labelling_pages_of_another_project_are_blocked(served):
    with served.blocking("desks", [served.in_browser] * 14, begun=6, prefix="/p/books/label/"):
        assert labels_an_item(served)


def test_a_crowd_that_is_signing_in_holds_up_nobody_who_has(served):
    with served.blocking("crowd", [{}] * 14, begun=6):
        assert served.ask("/p/p/", **served.in_browser)[0] == 200


@on_linux
def test_slow_work_leaves_a_core_to_labelling_unless_it_holds_the_write_lock(served):
    every = kept, *others = sorted(os.sched_getaffinity(0))
    if not others:
        pytest.skip("This machine has only one core")
    slow = {"when slow": others, "writing": [kept], "afterwards": others}
    assert served.json("/cores/") == {"at first": others, **slow}
    for _ in range(2):
        assert served.json("/p/books/label/cores/") == {"at first": every, **slow}


def test_the_rate_limit_counts_a_persons_requests_in_every_process(served):
    def statuses():
        requests = [(f"{API}/", "GET"), (f"{API}/next/", "POST")] * 15
        return [served.ask(*request, **served.other)[0] for request in requests]

    # Thirty are over the limit only if both pools count together. A minute may turn during the first try.
    minute, first = time.time() // 60, statuses()
    assert first.index(429) == 20 if time.time() // 60 == minute else 429 in statuses()


@pytest.mark.parametrize("size", [0, 1000, 3_000_000])
def test_an_upload_arrives_whole(served, size):
    content = os.urandom(size)
    assert served.ask("/upload/", "POST", content) == (200, hashlib.sha256(content).hexdigest().encode())


def test_a_download_that_fails_is_visibly_cut_short(served):
    with pytest.raises(IncompleteRead):
        served.ask("/download/?broken")
    assert served.ask("/download/") == (200, LINE * LINES)


def test_a_crash_costs_one_request(served):
    assert [served.ask(path)[0] for path in ("/crash/", "/sign-in/")] == [500, 200]


def test_an_oversized_request_is_refused_before_its_body_and_a_malformed_one_at_once(served):
    assert served.ask("/upload/", "POST", **{"Content-Length": str(10**12)})[0] == 413
    with closing(served.connect()) as connection:
        connection.send(b"nonsense\r\n\r\n")
        assert b" 400 " in connection.sock.recv(100)


def is_alive(process):
    with suppress(OSError):
        status = Path(f"/proc/{process}/status").read_text()
        # A zombie's files stay open until its last thread has gone.
        return not ("\nState:\tZ" in status and "\nThreads:\t1\n" in status)


def is_closed(site):
    with suppress(ConnectionError), closing(site.connect()):
        return False
    return True


@on_linux
def test_a_request_under_way_outlives_a_sigterm_to_every_process(own):
    site = own()
    with site.blocking("slow", [{}], begun=1):
        for process in (processes := site.processes()):
            os.kill(process, signal.SIGTERM)
        wait_for(lambda: is_closed(site), "the port to close")
    assert site.server.wait(30) == 0 and not any(map(is_alive, processes))


@on_linux
@pytest.mark.parametrize("is_forked", [True, False])
def test_no_process_outlives_a_killed_server(own, is_forked):
    site = own()
    if not is_forked:
        # With nothing left to fork from, processes are started afresh, as all are on macOS.
        site.ask("/sign-in/")
        for process in (killed := site.processes()[1:]):
            os.kill(process, signal.SIGKILL)
        wait_for(lambda: not any(map(is_alive, killed)), "them to end")
        assert site.ask("/sign-in/")[0] == 200
    (site.home / "stuck").touch()
    with closing(site.send("/blocked/stuck/")):
        wait_for(lambda: any(site.home.glob("stuck-*")), "the page to begin")
        processes = site.processes()
        site.server.kill()
        wait_for(lambda: not any(map(is_alive, processes)), "every process to end")


def fail_a_fork(site):
    (site.home / "no-forks").touch()
    assert site.ask("/healthz")[0] == 500
    wait_for(lambda: "started afresh" in site.printed, "the failure to be logged")


@on_linux
def test_a_fork_that_fails_costs_one_request(own):
    site = own()
    assert site.ask("/sign-in/")[0] == 200  # the other pool's process, which lives on
    fail_a_fork(site)
    assert site.ask("/healthz") == (200, b"ok")


@on_linux
@pytest.mark.parametrize("is_forked", [True, False])
def test_mail_under_way_outlives_a_sigterm(own, is_forked):
    site = own()
    if not is_forked:
        fail_a_fork(site)
    assert site.ask("/mail/")[0] == 200
    site.server.terminate()
    assert site.server.wait(30) == 0 and (site.home / "mailed").exists()
