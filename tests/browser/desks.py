"""Projects for a module's tests, made in one process: starting one takes longer than most tests do."""

import json

from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.projects import create_project
from apps.questions.services import add_question
from tests.browser.visitor import press_anew
from tests.cast import Cast


def make_desks(site, **projects):
    """Each slug's task, labels (or questions) and items. The administrator labels them, and sees every pre-label."""
    site.run("shell", "--no-imports", "-c", f"from {__name__} import _make; _make({json.dumps(projects)!r})")


def _make(projects):
    cast = Cast.__new__(Cast)  # only to load items, so without its people
    cast.manager = User.objects.get(username="admin")
    for slug, (task, labels, rows) in json.loads(projects).items():
        questions = [each for each in labels if isinstance(each, dict)]
        project = create_project(actor=system_actor(), slug=slug, task=task, labels=() if questions else labels)
        for fields in questions:
            add_question(project, **fields)
        project.unassisted_percent = 0
        project.save()
        Member.objects.bulk_create(
            Member(project=project, user=cast.manager, role=role) for role in ("annotator", "adjudicator")
        )
        cast.load(project, rows)


def press(page, keys):
    for key in keys.split():
        press_anew(page, key)
