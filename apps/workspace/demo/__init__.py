"""Synthetic projects and a login per role, for a first look."""

import json
import secrets

from django.conf import settings
from django.db import transaction

from apps.jobs.models import Job
from apps.jobs.services import retry
from apps.projects.access import system_actor
from apps.projects.errors import Refused
from apps.projects.models import Member, Project, Role, User
from apps.workspace.demo import address, entities

LOGINS = {
    "demo-manager": Role.MANAGER,
    "demo-annotator": Role.ANNOTATOR,
    "demo-annotator-2": Role.ANNOTATOR,
    "demo-adjudicator": Role.ADJUDICATOR,
}
# In the order of their models' building times, the quickest first.
_PROJECTS = (address, entities)


def load() -> dict[str, str]:
    """Make whatever is missing, and return the passwords by login."""
    with transaction.atomic():
        passwords = _logins()
    for demo in _PROJECTS:
        if project := Project.objects.filter(slug=demo.SLUG).first():
            # The last start may have had no network.
            last = Job.objects.filter(project=project, actor=system_actor()).order_by("pk").last()
            if last and last.state == Job.State.FAILED and last.name != "import":
                retry(actor=system_actor(), job=last)
            continue
        with transaction.atomic():
            project = demo.create(system_actor())
            for name, role in LOGINS.items():
                Member.objects.create(project=project, user=User.objects.get(username=name), role=role)
    return passwords


def _logins() -> dict[str, str]:
    # Kept in the clear, readable by the owner alone, so that every start can print them.
    path = settings.HOME / "demo-logins.json"
    passwords: dict[str, str] = json.loads(path.read_text()) if path.exists() else {}
    for name in LOGINS:
        exists = User.objects.filter(username=name).exists()
        if exists and name not in passwords:
            raise Refused(f"The demo needs the login “{name}”, which is taken. Use another DOUBLEREAD_HOME for it.")
        if not exists:
            passwords[name] = secrets.token_hex(6)
            User.objects.create_user(name, password=passwords[name])
    path.touch(mode=0o600)
    path.write_text(json.dumps(passwords))
    return passwords
