"""A home of its own, worked through the real commands and served by the real `up` with its workers."""

import json
import os
import re
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-m", "doubleread"]


def skip_unless_required(reason):
    (pytest.fail if os.environ.get("DOUBLEREAD_TEST_EVERYTHING") else pytest.skip)(reason)


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


class Site:
    def __init__(self, home):
        self.home = home
        self.env = {**os.environ, "DOUBLEREAD_HOME": str(home), "DJANGO_SETTINGS_MODULE": "doubleread.settings"}
        for name in ("DATABASE_URL", "CELERY_BROKER_URL"):
            self.env.pop(name, None)
        self.server = None
        self._log = home.with_name(f"{home.name}.log")

    def run(self, *arguments, check=True):
        done = subprocess.run([*COMMAND, *map(str, arguments)], env=self.env, capture_output=True, encoding="utf-8")
        assert not check or done.returncode == 0, done.stderr
        return done

    def exported(self, slug):
        return [json.loads(line) for line in self.run("export", slug).stdout.split("\n") if line]

    @property
    def printed(self):
        return self._log.read_text()

    def up(self, *arguments, port=0):
        with self._log.open("w") as log:
            command = [*COMMAND, "up", "--port", str(port), *arguments]
            self.server = subprocess.Popen(command, env=self.env, stdout=log, stderr=log)
        wait_for(lambda: "Doubleread is at" in self.printed or self.server.poll() is not None, "the server")
        assert self.server.poll() is None, self.printed
        self.url = re.search(r"is at (\S+)/", self.printed)[1]
        self.passwords = dict(re.findall(r"^  (demo-\S+) +(\S+)$", self.printed, re.MULTILINE))
        self.setup_link = next(iter(re.findall(r"\S+/join/\S+", self.printed)), None)
        return self

    def stop(self):
        if self.server and self.server.poll() is None:
            self.server.terminate()
            self.server.wait(30)
