"""Fifty annotators and three moderators at once on the real server, which is killed under them."""

import http.client
import json
import re
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode, urlsplit

from tests.servers import wait_for

PEOPLE, ITEMS, READINGS = 50, 60, 3
MODERATORS, CASES = ("ann", "ben", "cat"), 12
CSRF = "a" * 32
SET_UP = f"""
import json
from doubleread.ops.upgrading import migrate
migrate()
from apps.people.tokens.services import create_token
from apps.people.models import User
from apps.projects.models import Member
from apps.review.measures.choices import current
from apps.review.measures.defining import offer_usual
from tests.apps.review.cases.conftest import Desk
from tests.cast import Cast
cast = Cast()
cast.items(project := cast.project(slug="p", readings={READINGS}), {ITEMS})
people = []
for number in range({PEOPLE}):
    user = User.objects.create(username=f"reader-{{number}}")
    Member.objects.create(project=project, user=user, role="annotator")
    people.append([user.username, create_token(actor=user, owner=user, name="test")])
desk = Desk(cast, slug="r")
offer_usual(actor=cast.manager, project=desk.project, server="mastodon")
cases = [desk.propose() for _ in range({CASES})]
queue = dict(
    sessions={{name: cast.client(getattr(cast, name)).cookies["sessionid"].value for name in {MODERATORS}}},
    cases=[[case.pk, desk.posts(case.account)[0]] for case in cases],
    measures={{measure.name: measure.pk for measure in current(desk.project)}},
    rule=desk.house_rule.pk,
)
print(json.dumps([people, queue]))
"""
DECISIONS = """
import json
from apps.audit.models import Event
from apps.review.models import Decision
fields = ("case", "revision", "author__username", "measure__name", "status", "agreed_by__username")
events = Event.objects.filter(action="case.decided").count()
print(json.dumps([list(Decision.objects.order_by("case", "revision").values_list(*fields)), events]))
"""


class Crowd:
    def __init__(self, port):
        self.port, self.acknowledged, self.outages, self.gave_up = port, [], 0, threading.Event()
        self.decided, self.killing = [], threading.Event()

    def send(self, address, body, headers):
        """Sent again until the server answers, as a person would."""
        while not self.gave_up.is_set():
            connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
            try:
                connection.request("POST", address, body, headers)
                reply = connection.getresponse()
                return reply.status, reply.read()
            except (OSError, http.client.HTTPException):
                self.outages += 1
                time.sleep(0.3)
            finally:
                connection.close()
        return 204, b""

    def post(self, token, address, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        status, content = self.send(f"/api/v1/projects/p/{address}", body and json.dumps(body), headers)
        assert status in (200, 204), content
        return json.loads(content or "null")

    def moderate(self, name, queue):
        """All three reach for both reviews of every case. Cat would limit where the others would suspend."""
        headers = {"Cookie": f"sessionid={queue['sessions'][name]}; csrftoken={CSRF}", "X-CSRFToken": CSRF}
        headers |= {"Content-Type": "application/x-www-form-urlencoded", "HX-Request": "true"}
        breach = {"rule_id": queue["rule"], "severity": 2, "lapses_on": datetime.now(UTC).date() + timedelta(days=7)}
        for number, (case, post) in enumerate(queue["cases"]):
            measure = "Limit" if name == "cat" and number % 3 == 2 else "Suspend"
            for revision in (0, 1):
                fields = breach | {"revision": revision, "outcome": f"m{queue['measures'][measure]}", "post": post}
                status, content = self.send(f"/p/r/cases/{case}/decide/", urlencode(fields), headers)
                if status == 200:
                    self.decided.append([case, revision, name, measure])
                else:
                    assert status == 409 and re.search(b"moved on|given your view|is closed", content), content
            if number == CASES // 2:  # so that the kill finds work left, however quick the machine
                self.killing.wait()

    def label(self, name, token):
        while item := self.post(token, "next/"):
            label = "yes" if (len(name) + item["id"]) % 3 else "no"
            if saved := self.post(token, f"items/{item['id']}/annotation/", {"label": label}):
                assert (saved["revision"], saved["is_late"]) == (1, False)
                self.acknowledged.append((item["text"], name, label))


def test_every_acknowledged_answer_and_decision_is_kept_once_and_no_limit_is_broken(site):
    people, queue = json.loads(site.python(SET_UP))
    crowd = Crowd(urlsplit(site.up(command="web").url).port)
    with ThreadPoolExecutor(PEOPLE + len(MODERATORS)) as pool:
        try:
            moderating = [pool.submit(crowd.moderate, name, queue) for name in MODERATORS]
            work = [pool.submit(crowd.label, *person) for person in people]
            wait_for(lambda: len(crowd.acknowledged) > ITEMS // 2 or all(each.done() for each in work), "answers")
            wait_for(lambda: crowd.decided or any(each.done() for each in moderating), "a decision")
            assert "Traceback" not in site.printed
            crowd.killing.set()
            site.server.kill()
            site.server.wait()
            site.up(command="web", port=crowd.port)
            for each in work + moderating:
                each.result(300)
        finally:
            crowd.gave_up.set()
            crowd.killing.set()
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

    decisions, events = json.loads(site.python(DECISIONS))
    assert [each[:4] for each in decisions] == sorted(crowd.decided) and events == len(decisions)
    standing = [each for each in decisions if each[4] == "standing"]
    assert [case for case, *_ in standing] == [case for case, _ in queue["cases"]]
    for case, _, author, measure, _, other in standing:
        assert measure == "Limit" or (other != author and [case, 0, other, "Suspend"] in crowd.decided)
