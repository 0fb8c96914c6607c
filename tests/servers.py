"""Throwaway PostgreSQL and Redis servers on free loopback ports."""

import atexit
import itertools
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

import psycopg
import pytest

# The whole suite then runs on PostgreSQL, and every site on Redis too.
ON_POSTGRESQL = os.environ.get("DOUBLEREAD_TEST_DATABASE") == "postgresql"


def wait_for(condition, what, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def _program(name):
    # Debian keeps PostgreSQL's servers off the PATH.
    folders = [os.environ["PATH"], *map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))]
    return shutil.which(name, path=os.pathsep.join(folders)) or pytest.skip(f"{name} is not installed")


class _Server:
    """Keeps its port and its data from one start to the next."""

    def __init__(self):
        self.folder, self.port, self.process = Path(tempfile.mkdtemp(prefix="doubleread-server-")), free_port(), None
        self._numbers, self._as = itertools.count(1), {"cwd": self.folder}
        atexit.register(self.remove)

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.process = subprocess.Popen(self._command(), stdout=log, stderr=log, **self._as)
        wait_for(lambda: self.process.poll() is not None or self._answers(), "the server")
        assert self.process.poll() is None, (self.folder / "log").read_text()
        return self

    def stop(self):
        """Abruptly, as in a crash."""
        if self.process and self.process.poll() is None:
            self.process.send_signal(self.CRASH)
            self.process.wait(30)

    def remove(self):
        self.stop()
        shutil.rmtree(self.folder, ignore_errors=True)


class Postgres(_Server):
    CRASH = signal.SIGQUIT  # which, unlike SIGKILL, takes its children along

    def __init__(self, *, durable=False):
        initdb = _program("initdb")
        super().__init__()
        self._durable = durable
        if os.geteuid() == 0:  # as whom PostgreSQL refuses to run
            shutil.chown(self.folder, "nobody")
            self._as["user"] = "nobody"
        options = ["--username=doubleread", "--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run([initdb, *options, "data"], check=True, capture_output=True, **self._as)

    def _command(self):
        settings = ["listen_addresses=127.0.0.1", "unix_socket_directories=", f"fsync={self._durable}"]
        return [_program("postgres"), "-D", "data", "-p", str(self.port), *(f"--{each}" for each in settings)]

    def _answers(self):
        try:
            psycopg.connect(self.url()).close()
        except psycopg.OperationalError:
            return False
        return True

    def url(self, database="postgres"):
        return f"postgres://doubleread@127.0.0.1:{self.port}/{database}"

    def new_url(self):
        name = f"site_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)


class Redis(_Server):
    CRASH = signal.SIGKILL

    def _command(self):
        return [
            _program("redis-server"),
            "--bind",
            "127.0.0.1",
            "--port",
            str(self.port),
            "--save",
            "",
            "--databases",
            "1000",
        ]

    def _answers(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def new_url(self):
        return f"redis://127.0.0.1:{self.port}/{next(self._numbers)}"


@cache
def shared(kind):
    """One for all the tests that never stop it."""
    return kind().start()


class RabbitMQ(_Server):
    """Impatient: it wants a heartbeat every second, and an acknowledgement within two."""

    CRASH = signal.SIGKILL
    PROGRAM = Path("/usr/lib/rabbitmq/bin/rabbitmq-server")  # Debian's wrapper on the PATH would use the system's data

    def __init__(self):
        if not self.PROGRAM.exists():
            pytest.skip("Debian's rabbitmq-server is not installed")
        super().__init__()
        settings = {
            "listeners.tcp.default": f"127.0.0.1:{self.port}",
            "heartbeat": 1,
            "consumer_timeout": 2000,
            "log.console": "true",
        }
        (self.folder / "rabbitmq.conf").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        (self.folder / "advanced.config").write_text("[{rabbit, [{channel_tick_interval, 500}]}].")
        (self.folder / "plugins").write_text("[].")
        self._as["env"] = environment = os.environ | {
            "HOME": str(self.folder),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(free_port()),
            "ERL_AFLAGS": "-kernel inet_dist_use_interface {127,0,0,1} +S 1 +sbwt none",
            "RABBITMQ_ALLOW_INPUT": "",
            "RABBITMQ_NODENAME": "test@localhost",
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(self.folder / "rabbitmq.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(self.folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(self.folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(self.folder / "data"),
            "RABBITMQ_LOG_BASE": str(self.folder),
        }
        # Erlang would otherwise start its name server as a daemon that outlives the test.
        self._names = subprocess.Popen([_program("epmd")], env=environment)
        self._as["process_group"] = 0

    def _command(self):
        return [self.PROGRAM]

    _answers = Redis._answers

    def stop(self):
        """The program is a script, whose child is the server."""
        if self.process and self.process.poll() is None:
            os.killpg(self.process.pid, self.CRASH)
            self.process.wait(30)
        self._names.kill()
        self._names.wait()

    def url(self):
        return f"amqp://guest:guest@127.0.0.1:{self.port}//"
