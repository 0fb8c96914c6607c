"""Fifty annotators at once on the real server, which is killed under them."""

import http.client
import json
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from tests.servers import wait_for

PEOPLE, ITEMS, READINGS = 50, 60, 3
SET_UP = f"""
from doubleread.ops.upgrading import migrate
migrate()
from apps.people.tokens.services import create_token
from apps.people.models import User
from apps.projects.models import Member
from tests.cast import Cast
cast = Cast()
cast.items(project := cast.project(slug="p", readings={READINGS}), {ITEMS})
for number in range({PEOPLE}):
    user = User.objects.create(username=f"reader-{{number}}")
    Member.objects.create(project=project, user=user, role="annotator")
    print(user.username, create_token(actor=user, owner=user, name="test"))
"""


class Crowd:
    def __init__(self, port):
        self.port, self.acknowledged, self.outages, self.gave_up = port, [], 0, threading.Event()

    def post(self, token, address, body=None):
        """Sent again until the server answers, as a person would."""
        while not self.gave_up.is_set():
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
            try:
                headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
                connection.request("POST", f"/api/v1/projects/p/{address}", body and json.dumps(body), headers)
                reply = connection.getresponse()
                content = reply.read()
            except (OSError, http.client.HTTPException):
                self.outages += 1
                time.sleep(0.3)
            else:
                assert reply.status in (200, 204), content
                return json.loads(content or "null")
            finally:
                connection.close()

    def label(self, name, token):
        while item := self.post(token, "next/"):
            label = "yes" if (len(name) + item["id"]) % 3 else "no"
            if saved := self.post(token, f"items/{item['id']}/annotation/", {"label": label}):
                assert (saved["revision"], saved["is_late"]) == (1, False)
                self.acknowledged.append((item["text"], name, label))


def test_every_acknowledged_answer_is_kept_once_and_no_item_is_read_more_often_than_asked(site):
    people = [line.split() for line in site.python(SET_UP).splitlines()]
    crowd = Crowd(urlsplit(site.up(command="web").url).port)
    with ThreadPoolExecutor(PEOPLE) as pool:
        try:
            work = [pool.submit(crowd.label, *person) for person in people]
            wait_for(lambda: len(crowd.acknowledged) > ITEMS // 2 or all(each.done() for each in work), "answers")
            assert "Traceback" not in site.printed
            site.server.kill()
            site.server.wait()
            site.up(command="web", port=crowd.port)
            for each in work:
                each.result(300)
        finally:
            crowd.gave_up.set()
    # On PostgreSQL, a last item can be missed at the instant when its first reader takes it.
    for person in people[:READINGS]:
        crowd.gave_up.clear()
        crowd.label(*person)
    stored = [
        (row["text"], each["annotator"], each["label"]) for row in site.exported("p") for each in row["annotations"]
    ]
    assert crowd.outages and "Traceback" not in site.printed
    assert sorted(stored) == sorted(crowd.acknowledged)
    assert Counter(text for text, _, _ in stored) == {f"Text number {number}": READINGS for number in range(ITEMS)}
