"""Fill a new home with full and empty projects, and print the pages to inspect as JSON."""

import json
import re

from django.test.utils import setup_test_environment

from apps.people.models import User
from apps.people.tokens.services import create_token
from apps.projects.models import Member
from apps.projects.presets import Task
from tests.cast import Cast
from tests.safety import markup
from tests.safety.routes import replies


def _projects(cast):
    for task in (Task.SPANS, Task.ADDRESS, Task.MULTILABEL):
        yield markup.with_items(cast, task)
    yield markup.with_accounts(cast)
    for task, role in ((Task.SPANS, "adjudicator"), ("review", "moderator")):
        empty = cast.project(task, (), slug=f"empty-{task}")
        Member.objects.create(project=empty, user=cast.boss, role=role)
        yield empty


def _parts(html):
    """The sorts of element on a page, whatever their words and colours."""
    return set(re.findall(r'<(\w+)(?: class="([^"]*)")?', re.sub(r" ?\b(hue|shade|lane)-\w+", "", html)))


def print_stops():
    """Each route once, and again wherever it shows a sort of element that no page before it had."""
    setup_test_environment()
    cast, stops, seen = Cast(), [], set()
    cast.boss = User.objects.create(username="boss", is_superuser=True)
    create_token(actor=cast.boss, owner=cast.boss, name=markup.marked("token"))
    for project in list(_projects(cast)):
        for name, client, reply in replies(cast, project):
            if "base.html" in [each.name for each in reply.templates]:
                parts = {name if reply.status_code == 200 else reply.status_code, *_parts(reply.text)}
                if "card empty" in reply.text:
                    parts.add((name, "empty"))
                if parts - seen:
                    seen |= parts
                    session = client.cookies["sessionid"].value if "sessionid" in client.cookies else ""
                    stops.append({"route": name, "url": reply.request["PATH_INFO"], "session": session})
    print(json.dumps(stops))
