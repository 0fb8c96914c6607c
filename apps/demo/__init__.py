"""Synthetic projects and a login per role, for a first look."""

import json
import secrets
from collections.abc import Callable
from typing import NamedTuple

from django.conf import settings
from django.contrib.auth.hashers import PBKDF2PasswordHasher
from django.db import transaction

from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.demo import address, entities, replies
from apps.jobs.models import Job, Queue
from apps.jobs.services import retry
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member, Project, Role

LOGINS = {
    "demo-manager": Role.MANAGER,
    "demo-annotator": Role.ANNOTATOR,
    "demo-annotator-2": Role.ANNOTATOR,
    "demo-adjudicator": Role.ADJUDICATOR,
    # A block takes two moderators, and its appeal a third.
    "demo-moderator": Role.MODERATOR,
    "demo-moderator-2": Role.MODERATOR,
    "demo-moderator-3": Role.MODERATOR,
}


class Demo(NamedTuple):
    slug: str
    create: Callable[[User], Project]
    order: int  # the one whose models build quickest comes first


DEMOS = Registry[Demo]("demo")
DEMOS.add(Demo(address.SLUG, address.create, order=1))
DEMOS.add(Demo(replies.SLUG, replies.create, order=2))
DEMOS.add(Demo(entities.SLUG, entities.create, order=3))


def load() -> dict[str, str]:
    """Make whatever is missing, and return the passwords by login."""
    with transaction.atomic():
        passwords = _logins()
    for demo in sorted(DEMOS, key=lambda demo: demo.order):
        if project := Project.objects.filter(slug=demo.slug).first():
            # The last start may have had no network.
            last = Job.objects.filter(project=project, actor=system_actor()).order_by("pk").last()
            if last and last.state == Job.State.FAILED and last.queue == Queue.MODELS:
                retry(actor=system_actor(), job=last)
            continue
        with transaction.atomic():
            project = demo.create(system_actor())
            for name, role in LOGINS.items():
                if role in project.offered_roles:
                    Member.objects.create(project=project, user=User.objects.get(username=name), role=role)
    return passwords


def _logins() -> dict[str, str]:
    # Kept in the clear, readable by the owner alone, so that every start can print them.
    path = settings.HOME / "demo-logins.json"
    passwords: dict[str, str] = json.loads(path.read_text()) if path.exists() else {}
    existing = set(User.objects.filter(username__in=LOGINS).values_list("username", flat=True))
    if taken := existing - passwords.keys():
        raise Refused(f"The demo needs the login “{min(taken)}”, which is taken. Use another DOUBLEREAD_HOME for it.")
    hasher = PBKDF2PasswordHasher()
    for name in LOGINS.keys() - existing:
        passwords[name] = secrets.token_hex(8)
        # Slow hashing would hold up the first start by seconds, to protect passwords that lie in the clear anyway.
        User.objects.create(username=name, password=hasher.encode(passwords[name], hasher.salt(), iterations=10_000))
    path.touch(mode=0o600)
    path.write_text(json.dumps(passwords))
    return {name: passwords[name] for name in LOGINS}
