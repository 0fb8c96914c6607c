"""A real worker that is killed while it asks a language model."""

import os
import signal
import sqlite3
import threading
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

from tests.apps.prompts.runs import KEY, by_parity, number_in
from tests.chat_server import ChatServer
from tests.servers import wait_for
from tests.site import Site

pytestmark = pytest.mark.once
RUN = ("prelabel", "study", "--tagger", "llm", "--base", "big:7b", "--set", "parallel=3")
START = f"""
from django.core.management import call_command
from apps.corpus.models import Item
from apps.projects.access import system_actor
from apps.projects.services.projects import create_project
project = create_project(actor=system_actor(), slug="study", task="classify", labels=["yes", "no"])
Item.objects.bulk_create(Item(project=project, key=n, text=f"Text number {{n}}") for n in range(30))
call_command(*{RUN}, "--queue")
"""


def rows(site, query):
    with closing(sqlite3.connect(site.home / "doubleread.sqlite3", timeout=20)) as database:
        return database.execute(query).fetchall()


def prompt_workers(site):
    return [pid for pid in site.processes() if b"--queues\0prompts\0" in Path(f"/proc/{pid}/cmdline").read_bytes()]


def test_a_killed_worker_and_a_second_run_repeat_only_the_calls_that_were_under_way(tmp_path):
    killed = threading.Event()

    def answer(call):
        if server.calls.index(call) in (10, 11, 12):
            killed.wait(120)
        return by_parity(call)

    with ChatServer(answer, key=KEY) as server:
        settings = {"DOUBLEREAD_LLM_URL": server.url, "DOUBLEREAD_LLM_KEY": KEY, "DOUBLEREAD_HEARTBEAT_SECONDS": "1"}
        site = Site(tmp_path / "home", DATABASE_URL="", CELERY_BROKER_URL="", **settings)
        try:
            site.server = site.start("worker", "--queues", "files,prompts")
            wait_for(lambda: rows(site, "SELECT 1 FROM jobs_worker WHERE queue = 'prompts'"), "the queue to be served")
            assert not prompt_workers(site)
            site.python(START)
            wait_for(lambda: len(server.calls) == 13, "three calls that hang")
            second = site.start(*RUN)
            wait_for(lambda: len(server.calls) == 30, "the second run to ask the rest")
            os.kill(prompt_workers(site)[0], signal.SIGKILL)
            killed.set()
            assert second.wait(120) == 0, site.printed
            wait_for(lambda: rows(site, "SELECT DISTINCT state FROM jobs_job") == [("done",)], "the first run")
        finally:
            site.stop()
    lost = [number_in(call) for call in server.calls[10:13]]
    assert Counter(map(number_in, server.calls)) == Counter([*range(30), *lost])
    [(message,), _] = rows(site, "SELECT message FROM jobs_job WHERE name = 'ask' ORDER BY id")
    assert message.startswith("llm v1 has answered 30 items.") and "Calls that were cut off may have used" in message
    assert KEY not in site.printed
    assert not [path for path in site.home.rglob("*") if path.is_file() and KEY.encode() in path.read_bytes()]
