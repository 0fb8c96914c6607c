"""Three homes that share PostgreSQL, Redis and an S3 store, and no disk. One site's life, so the order matters."""

import json
import os
import re
import resource
import shutil
import signal
import struct
import threading
from pathlib import Path
from unittest import mock

import pytest

from apps.jobs import broker, recovery, running
from doubleread.s3 import PrivateStorage
from doubleread.storage import storages
from tests import tiny_models
from tests.faults.team import Team
from tests.object_store import ObjectStore
from tests.ops.homes import Home
from tests.servers import Postgres, Redis, shared, wait_for
from workers.tasks import HANDLERS
from workers.tasks.predicting import batch_size

pytestmark = pytest.mark.once

FINALS, OPEN = 40, 32
CHUNK = batch_size(OPEN)
FIRST_ID = 700_000_000_001  # so that a wire can tell an item's id from any other number
LAST_ITEM = str(FIRST_ID + FINALS + OPEN - 1)


class Host(Team):
    def __init__(self, folder, **environment):
        folder.mkdir()
        super().__init__(folder / "home", wires=folder, HF_HOME=str(folder / "hub"), **environment)

    def start_worker(self, queues="models"):
        self.supervisor = self.start("worker", "--queues", queues)

    def held(self):
        """With more patience, since a models worker gives way to every other process."""
        wait_for(lambda: any(self.home.parent.glob("held-*")), "the worker to reach the wire", seconds=300)
        return super().held()

    def children(self):
        parents = {pid: _status(pid).get("PPid") for (pid,) in self.sql(_WORKERS)}
        return [pid for pid, parent in parents.items() if parent == str(self.supervisor.pid)]

    def lose_power(self):
        children = wait_for(self.children, "the workers to check in")
        self.supervisor.kill()
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        self.supervisor.wait()


_WORKERS = "SELECT split_part(name, ':', 2)::int FROM jobs_worker WHERE queue = 'models'"


def _status(pid):
    try:
        return dict(
            line.split(":\t", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines() if ":\t" in line
        )
    except (FileNotFoundError, ProcessLookupError):
        return {}


class Machines:
    def __init__(self, folder):
        if not Path("/proc/self/status").exists():
            pytest.skip("needs Linux")
        servers = {"DATABASE_URL": shared(Postgres).new_url(), "CELERY_BROKER_URL": shared(Redis).new_url()}
        self.store = ObjectStore()
        bucket = self.store.new_environment()
        self.storages = storages(bucket)
        self.files = PrivateStorage(**self.storages["default"]["OPTIONS"])
        quick = {"DOUBLEREAD_CHECKPOINT_SECONDS": "0", "OMP_NUM_THREADS": "1", "HF_HUB_OFFLINE": "1"}
        self.hosts = [Host(folder / name, **servers, **bucket, **quick) for name in ("desk", "one", "other")]
        self.desk, self.one, self.other = self.hosts
        self.sql, self.base = self.desk.sql, tiny_models.encoder(folder / "encoder")

    def queue(self, *commands):
        """A job for each. One process queues them all, since starting it costs more than a training does."""
        calls = [f"call_command({name!r}, 'study', *{[*map(str, rest)]}, '--queue')" for name, *rest in commands]
        printed = self.desk.python("\n".join(["from django.core.management import call_command", *calls]))
        return [int(number) for number in re.findall(r"Queued job (\d+)", printed)]

    def train(self, *bases):
        given = ("train", "--tagger=classifier", "--set=epochs=3")
        return self.queue(*((*given, f"--base={base}") for base in bases or [self.base]))

    def ended(self, job):
        row = f"SELECT state, message, attempt FROM jobs_job WHERE id = {job} AND state NOT IN ('queued', 'running')"
        return wait_for(lambda: self.sql(row), "the job to end", seconds=300)[0]

    def saves(self, version):
        """How many times an item was pre-labelled, and how many items are."""
        return self.sql(
            "SELECT (SELECT sum((data->>'items')::int) FROM projects_event"
            f" WHERE action = 'items.prelabelled' AND data->>'version' = '{version}'),"
            f" (SELECT count(*) FROM taggers_prediction WHERE number = {version})"
        )[0]

    def weights(self, version):
        [(key,)] = self.sql(f"SELECT key FROM taggers_version WHERE number = {version}")
        with self.files.open(f"taggers/{key.hex}/classifier.safetensors") as file:
            return file.read()


@pytest.fixture(scope="module")
def machines(tmp_path_factory):
    machines = Machines(tmp_path_factory.mktemp("machines"))
    try:
        machines.desk.run("project", "create", "study", "--task", "classify")
        machines.sql(f"ALTER TABLE corpus_item ALTER id RESTART {FIRST_ID}")
        rows = [{"text": f"{('hey', 'dear')[n % 2]} {n}", "label": ("yes", "no")[n % 2]} for n in range(FINALS)]
        rows += [{"text": f"hi {n}"} for n in range(OPEN)]
        upload = machines.desk.home / "items.jsonl"
        upload.write_text("".join(json.dumps(row) + "\n" for row in rows))
        [machines.importing] = machines.queue(["import", upload])
        upload.unlink()
        machines.other.start_worker("files,models")
        machines.ended(machines.importing)
        yield machines
    finally:
        for host in machines.hosts:
            host.stop()


@pytest.fixture(scope="module")
def trained(machines):
    """Version 1 is begun by one host, which dies at its sixth checkpoint, and finished by another."""
    saves, reached, dead = [], threading.Event(), threading.Event()

    def admits(method, path):
        if method == "PUT" and "/checkpoints/" in path:
            saves.append(path)
            if len(saves) == 6:
                reached.set()
                return not dead.wait(300)
        return True

    machines.store.admits = admits
    [job] = machines.train()
    wait_for(reached.is_set, "a checkpoint", seconds=300)
    machines.other.lose_power()
    dead.set()
    machines.desk.age(job)
    machines.one.start_worker()
    return machines.ended(job), saves


def test_an_upload_made_in_one_home_is_imported_in_another(machines):
    assert machines.ended(machines.importing)[0] == "done"
    assert machines.sql("SELECT count(*) FROM corpus_item") == [(FINALS + OPEN,)]
    assert machines.files.listdir("uploads") == ([], [])


def test_another_host_carries_a_killed_training_on_to_the_same_weights(machines, trained):
    (state, _, attempts), saves = trained
    [(losses,)] = machines.sql("SELECT losses FROM taggers_version WHERE number = 1")
    # A checkpoint a step, and only the step whose checkpoint never arrived was taken twice.
    assert (state, attempts, len(saves)) == ("done", 2, len(losses) + 1)
    assert machines.ended(*machines.train())[0] == "done"
    assert machines.weights(1) == machines.weights(2)
    assert machines.sql("SELECT losses FROM taggers_version WHERE number = 2") == [(losses,)]
    assert machines.files.listdir("checkpoints") == ([], [])


def test_prelabelling_spreads_over_both_hosts_and_outlives_the_helper(machines, trained):
    owner, helper = machines.one, machines.other
    [(version,)] = machines.sql("SELECT number FROM taggers_version WHERE is_active")
    owner.hold("taggers_prelabelchoice", "")  # before its lock, at which savers take turns
    [job] = machines.queue(["prelabel"])
    owner.held()
    helper.hold("taggers_prediction", LAST_ITEM)
    helper.start_worker()
    helper.held()
    # The owner is still within its first chunk, so these are the helper's, by a tagger that it had to fetch.
    assert machines.saves(version) == (OPEN - 2 * CHUNK, OPEN - 2 * CHUNK)
    helper.lose_power()
    owner.let_go()
    machines.sql("UPDATE jobs_chunk SET touched_at = '2020-01-01' WHERE id = (SELECT max(id) FROM jobs_chunk)")

    assert machines.ended(job) == ("done", f"Pre-labelled {OPEN} items with classifier v{version}.", 1)
    assert machines.saves(version) == (OPEN, OPEN)
    assert not any((host.home / "files").exists() for host in machines.hosts)


def _with_huge_weights(base, folder):
    """Sixteen gigabytes of embeddings, as a sparse file."""
    shutil.copytree(base, folder)
    config = json.loads((folder / "config.json").read_text()) | {"vocab_size": 1 << 27}
    (folder / "config.json").write_text(json.dumps(config))
    shape = [config["vocab_size"], config["hidden_size"]]
    size = 4 * shape[0] * shape[1]
    header = json.dumps(
        {"embeddings.word_embeddings.weight": {"dtype": "F32", "shape": shape, "data_offsets": [0, size]}}
    )
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", 256) + header.ljust(256).encode())
        file.truncate(file.tell() + size)
    return folder


def test_a_model_that_cannot_be_had_or_held_fails_plainly_and_the_worker_goes_on(machines, trained, tmp_path):
    [worker] = wait_for(machines.one.children, "the worker")
    limit = int(_status(worker)["VmSize"].split()[0]) * 1024 + (2 << 30)
    resource.prlimit(worker, resource.RLIMIT_AS, (limit, limit))
    huge = _with_huge_weights(machines.base, tmp_path / "huge")
    try:
        absent, too_large, next_one = map(machines.ended, machines.train("nobody/nothing", huge, machines.base))
    finally:
        shutil.rmtree(huge)

    assert absent[0] == "failed" and '"nobody/nothing" is not on this machine yet' in absent[1]
    assert too_large[0] == "failed" and "ran out of memory" in too_large[1], too_large
    assert next_one[0] == "done" and machines.one.children() == [worker]
    assert not list((machines.one.home / "cache" / "drafts").iterdir())


def test_prelabelling_outlives_the_host_that_owns_it(machines, trained, tmp_path, settings, django_db_blocker):
    machines.one.hold("taggers_prediction", LAST_ITEM)
    [job] = machines.queue(["prelabel", "--set=epochs=1"])
    machines.one.held()
    machines.one.lose_power()
    machines.desk.age(job)
    # The last host is this process, which has loaded torch already.
    settings.STORAGES = machines.storages
    with (
        django_db_blocker.unblock(),
        Home(tmp_path / "last", url=machines.desk.env["DATABASE_URL"]).entered(),
        mock.patch.object(broker, "send", lambda sent: running.run(sent.pk, HANDLERS)),
    ):
        recovery.requeue_stale()

    [(version,)] = machines.sql("SELECT max(number) FROM taggers_version")
    assert machines.ended(job) == ("done", f"Pre-labelled {OPEN} items with classifier v{version}.", 2)
    assert machines.saves(version) == (OPEN, OPEN)
    assert machines.sql("SELECT count(*) FROM jobs_chunk") == [(0,)]
