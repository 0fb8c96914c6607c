"""A home of its own, worked through the real commands and served by the real `up` with its workers."""

import atexit
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from tests.servers import ON_POSTGRESQL, Postgres, Redis, shared, wait_for

COMMAND = [sys.executable, "-m", "doubleread"]


@cache
def migrated_database():
    """An empty SQLite database, for homes to copy: migrating takes seconds."""
    folder = Path(tempfile.mkdtemp(prefix="doubleread-template-"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    Site(folder / "home", migrates=True, DATABASE_URL="", CELERY_BROKER_URL="").run("migrate")
    return folder / "home" / "doubleread.sqlite3"


class Site:
    def __init__(self, home, *, migrates=False, **environment):
        """It follows the run onto PostgreSQL and Redis unless `environment` names those variables, even as empty.

        A SQLite home that does not exist yet starts from a copy of a migrated database, unless it `migrates` itself.
        """
        self.home, self.command, self._migrates = home, COMMAND, migrates
        self.env = {**os.environ, "DOUBLEREAD_HOME": str(home), "DJANGO_SETTINGS_MODULE": "doubleread.settings"}
        for name, server in (("DATABASE_URL", Postgres), ("CELERY_BROKER_URL", Redis)):
            self.env[name] = shared(server).new_url() if ON_POSTGRESQL and name not in environment else ""
        # Many container images set this, and each of the processes would compile the whole project anew.
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)
        self.env |= environment
        self.server, self._started = None, []
        self._log = home.with_name(f"{home.name}.log")

    def _copy_database(self):
        if not (self._migrates or self.env["DATABASE_URL"] or self.command != COMMAND or self.home.exists()):
            self.home.mkdir(mode=0o700, parents=True)
            shutil.copy(migrated_database(), self.home)

    def run(self, *arguments, check=True):
        self._copy_database()
        done = subprocess.run(
            [*self.command, *map(str, arguments)], env=self.env, capture_output=True, encoding="utf-8"
        )
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code):
        """What the code prints, in one process: a start costs more than most commands do."""
        return self.run("shell", "--no-imports", "-c", code).stdout

    def exported(self, slug):
        return [json.loads(line) for line in self.run("export", slug).stdout.split("\n") if line]

    @property
    def printed(self):
        return self._log.read_text()

    def start(self, *arguments):
        """A command in the background, which writes to `printed` and ends with the site."""
        self._copy_database()
        with self._log.open("a") as log:
            self._started.append(
                subprocess.Popen([*self.command, *map(str, arguments)], env=self.env, stdout=log, stderr=log)
            )
        return self._started[-1]

    def up(self, *arguments, port=0, command="up"):
        self._log.write_text("")
        self.server = self.start(command, "--port", port, *arguments)
        wait_for(lambda: "Doubleread is at" in self.printed or self.server.poll() is not None, "the server")
        assert self.server.poll() is None, self.printed
        self.url = re.search(r"is at (\S+)/", self.printed)[1]
        self.passwords = dict(re.findall(r"^  (demo-\S+) +(\S+)$", self.printed, re.MULTILINE))
        self.setup_link = next(iter(re.findall(r"\S+/join/\S+", self.printed)), None)
        return self

    def processes(self):
        """The ids of the server and all that it has started, by Linux's /proc."""
        parents = {}
        for status in Path("/proc").glob("[0-9]*/status"):
            with suppress(OSError):
                parents[int(status.parent.name)] = int(re.search(r"\nPPid:\t(\d+)", status.read_text())[1])
        found = [self.server.pid]
        for process in found:
            found += sorted(child for child, parent in parents.items() if parent == process)
        return found

    def web_processes(self):
        found = []
        for process in self.processes():
            with suppress(OSError):
                found += [process] * (b"workers.celery" not in Path(f"/proc/{process}/cmdline").read_bytes())
        return found

    def stop(self):
        for process in self._started:
            process.terminate()
        for process in self._started:
            process.wait(30)
