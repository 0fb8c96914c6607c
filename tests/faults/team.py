"""A site with people at work on it, reached as they reach it: over HTTP."""

import json
import os
import sqlite3
from collections import namedtuple
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlencode, urlsplit

import psycopg
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart

from apps.jobs.pacing import BATCH_WHEN_IDLE
from tests.servers import wait_for
from tests.site import Site

Reply = namedtuple("Reply", "status type text")
ROWS = BATCH_WHEN_IDLE // 4 + 20  # an item with an annotation counts as four rows
API = "/api/v1/projects/study"
_CSRF = "a" * 32
_PEOPLE = """
import json
from doubleread.ops.upgrading import migrate
migrate()
from apps.people.tokens.services import create_token
from tests.cast import Cast
cast = Cast()
cast.items(cast.project(readings=1), 30)
people = {name: getattr(cast, name) for name in ("manager", "ann", "judge")}
print(json.dumps({
    name: [create_token(actor=user, owner=user, name="faults"), cast.client(user).cookies["sessionid"].value]
    for name, user in people.items()
}))
"""


def lines(name, last="An ordinary text"):
    """A file whose last item, `name-last`, is saved in a later transaction than its first."""
    rows = [{"id": f"{name}-{n}", "text": f"Private words {n}"} for n in range(ROWS - 1)]
    rows.append({"id": f"{name}-last", "text": last})
    return "".join(json.dumps(row | {"annotations": [{"annotator": "reader", "label": "no"}]}) + "\n" for row in rows)


class Team(Site):
    def __init__(self, home, *, wires, **environment):
        here = Path(__file__).parent
        path = os.pathsep.join([str(here / "tripwires"), str(here.parents[1])])
        super().__init__(home, PYTHONPATH=path, TRIPWIRES=str(wires), DOUBLEREAD_HEARTBEAT_SECONDS="1", **environment)
        self._wires, self.answered, self.ruled = wires, [], []

    def gather(self):
        self._keys = json.loads(self.python(_PEOPLE))
        self.start("worker", "--queues", "files")
        return self.up(command="web")

    def stop(self):
        self.let_go()
        super().stop()

    def hold(self, table, value):
        for earlier in self._wires.glob("held-*"):
            earlier.unlink()
        (self._wires / "hold").write_text(json.dumps([table, value]))

    def held(self):
        """The id of the process that has come to the wire."""
        return int(wait_for(lambda: list(self._wires.glob("held-*")), "a process to reach the wire")[0].name[5:])

    def let_go(self):
        (self._wires / "hold").unlink(missing_ok=True)

    def sql(self, statement):
        url = self.env["DATABASE_URL"]
        connection = psycopg.connect(url) if url else sqlite3.connect(self.home / "doubleread.sqlite3", timeout=60)
        with closing(connection), connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else None

    def request(self, who, path, body=None, headers=()):
        token, session = self._keys[who]
        known = {"Authorization": f"Bearer {token}", "Cookie": f"sessionid={session}; csrftoken={_CSRF}"}
        with closing(HTTPConnection(urlsplit(self.url).netloc, timeout=60)) as server:
            server.request(
                "GET" if body is None else "POST", path, body, known | {"X-CSRFToken": _CSRF} | dict(headers)
            )
            reply = server.getresponse()
            return Reply(reply.status, reply.getheader("Content-Type", "").split(";")[0], reply.read().decode())

    def api(self, who, path, **body):
        return self.request(who, f"{API}/{path}/", json.dumps(body), {"Content-Type": "application/json"})

    def upload(self, content, path=f"{API}/imports/"):
        body = encode_multipart(BOUNDARY, {"file": SimpleUploadedFile("items.jsonl", content.encode())})
        return self.request("manager", path, body, {"Content-Type": MULTIPART_CONTENT})

    def start_import(self, content):
        reply = self.upload(content)
        assert reply.status == 202, reply
        return json.loads(reply.text)["id"]

    def job(self, job_id):
        return json.loads(self.request("manager", f"{API}/jobs/{job_id}/").text)

    def ended(self, job_id):
        wait_for(lambda: self.job(job_id).get("state") in ("done", "failed", "cancelled"), "the job to end")
        return self.job(job_id)

    def next_item(self):
        return json.loads(self.api("ann", "next").text)["id"]

    def answer(self, item_id):
        """As the labelling page does."""
        headers = {"Content-Type": "application/x-www-form-urlencoded", "HX-Request": "true"}
        reply = self.request("ann", f"/p/study/label/{item_id}/answer/", urlencode({"label": "yes"}), headers)
        self.answered += [item_id] * (reply.status == 200 and item_id not in self.answered)
        return reply

    def work(self):
        """One more acknowledged annotation, and a decision on it."""
        item_id = self.next_item()
        assert self.answer(item_id).status == 200
        revision = json.loads(self.request("judge", f"{API}/items/{item_id}/").text)["revision"]
        reply = self.api("judge", f"items/{item_id}/ruling", revision=revision, label="no")
        assert reply.status < 300, reply
        self.ruled.append(item_id)

    def has_all_its_work_once(self):
        answers = self.sql(
            "SELECT item_id FROM annotation_annotation a JOIN projects_user u ON u.id = a.annotator_id"
            " WHERE username = 'ann' ORDER BY a.id"
        )
        rulings = self.sql("SELECT item_id FROM adjudication_ruling ORDER BY id")
        return (answers, rulings) == ([(each,) for each in self.answered], [(each,) for each in self.ruled])

    def imported(self, name):
        """How many items that file has added, each with its one annotation."""
        [(items, annotations)] = self.sql(
            "SELECT count(DISTINCT i.id), count(a.id) FROM corpus_item i"
            f" LEFT JOIN annotation_annotation a ON a.item_id = i.id WHERE i.key LIKE '{name}-%'"
        )
        assert items == annotations
        return items

    def attempts(self, job_id):
        return self.sql(f"SELECT attempt FROM jobs_job WHERE id = {job_id}")[0][0]

    def age(self, job_id):
        """Spares the wait for a dead run's silence."""
        self.sql(f"UPDATE jobs_job SET touched_at = '2020-01-01 00:00:00' WHERE id = {job_id} AND state = 'running'")
