"""The real server with a person who holds every role, and a client that times each request."""

import json
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from tests.site import Site

_CSRF = "b" * 32
_SIGN_IN = """
from doubleread.management.base import migrate
migrate()
from django.test import Client
from apps.people.tokens.services import create_token
from apps.people.models import User
from apps.projects.models import Member, Project
user = User.objects.get_or_create(username="bench", defaults={"is_superuser": True})[0]
for project in Project.objects.all():
    for role in project.offered_roles:
        Member.objects.get_or_create(project=project, user=user, role=role)
client = Client()
client.force_login(user)
print(create_token(actor=user, owner=user, name="bench"), client.cookies["sessionid"].value)
"""


def request(
    url: str, method: str, path: str, headers: dict[str, str], body: bytes | None = None
) -> tuple[bytes, float]:
    """The reply and its seconds. On a new connection each time, which is the quicker way for Label Studio."""
    start = time.perf_counter()
    with closing(HTTPConnection(urlsplit(url).netloc, timeout=1800)) as connection:
        connection.request(method, path, body, headers)
        reply = connection.getresponse()
        content = reply.read()
    seconds = time.perf_counter() - start
    if reply.status >= 300:
        raise RuntimeError(f"{method} {path} answered {reply.status}: {content[:300]!r}")
    return content, seconds


class Server:
    """Make the projects with `site.run`, then enter it."""

    def __init__(self, home: Path, *, database_url: str = "", command: str = "up", **environment: str) -> None:
        unlimited = {"DOUBLEREAD_API_REQUESTS_PER_MINUTE": "10000000"}
        self.site = Site(home, DATABASE_URL=database_url, CELERY_BROKER_URL="", **unlimited, **environment)
        self._command = command

    def __enter__(self) -> Self:
        token, self.session = self.site.run("shell", "--no-imports", "-c", _SIGN_IN).stdout.split()
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Cookie": f"sessionid={self.session}; csrftoken={_CSRF}",
            "X-CSRFToken": _CSRF,
        }
        self.site.up(command=self._command)
        return self

    def __exit__(self, *exception: object) -> None:
        self.site.stop()

    def call(self, method: str, path: str, body: bytes | None = None, **headers: str) -> tuple[bytes, float]:
        named = {name.replace("_", "-"): value for name, value in headers.items()}
        return request(self.site.url, method, path, self._headers | named, body)

    def api(self, method: str, path: str, body: Any = None) -> tuple[Any, float]:
        sent = None if body is None else json.dumps(body).encode()
        content, seconds = self.call(method, f"/api/v1/{path}", sent, Content_Type="application/json")
        return json.loads(content or "null"), seconds
