"""The same people in every test, and short ways to give them a project with items."""

import json
import tempfile
from pathlib import Path

from django.test import Client

from apps.annotation.services import answers, leases
from apps.core.parts import join_parts
from apps.corpus.models import Item
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.projects import create_project
from apps.questions.services import add_question

ROLES = {"manager": "manager", "ann": "annotator", "ben": "annotator", "cat": "annotator", "judge": "adjudicator"}

STUDY = (
    {
        "key": "severity",
        "kind": "label",
        "scale": "ordinal",
        "labels": ["none", "mild", "strong"],
        "prompt": "How bad?",
    },
    {"key": "types", "kind": "labels", "labels": ["sexist", "racist"], "when": {"severity": ["mild", "strong"]}},
    {"key": "why", "kind": "text", "is_required": False},
)


class Cast:
    def __init__(self):
        for name in [*ROLES, "outsider"]:
            setattr(self, name, User.objects.create(username=name))

    def project(self, task="classify", labels=("yes", "no"), slug="study", **settings):
        project = create_project(actor=system_actor(), slug=slug, task=task, labels=labels, **settings)
        for name, role in ROLES.items():
            Member.objects.create(project=project, user=getattr(self, name), role=role)
        return project

    def study(self, questions=STUDY, slug="study", **settings):
        """A project with several questions, each given as the fields of `add_question`."""
        project = self.project("questions", (), slug, **settings)
        for fields in questions:
            add_question(project, **fields)
        return project

    def item_of_parts(self, project, key, *turns):
        """Each turn is (id, speaker, text)."""
        text, parts = join_parts(turns)
        return Item.objects.create(project=project, key=key, text=text, parts=parts)

    def load(self, project, rows, find_names=None, **options):
        """Import native lines, or a file's content as a string, and return the outcome. Its names are our logins."""
        options.setdefault("logins", list(User.objects.values_list("username", flat=True)))
        content = rows if isinstance(rows, str) else "".join(json.dumps(row) + "\n" for row in rows)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "items"
            path.write_bytes(content.encode())
            return import_file(
                actor=self.manager,
                project=project,
                path=path,
                options=ImportOptions(**options),
                find_names=find_names,
                progress=lambda *step: None,
            )

    def items(self, project, count):
        self.load(project, [{"id": f"i{n}", "text": f"Text number {n}"} for n in range(count)])
        return list(Item.objects.filter(project=project).order_by("pk"))

    def label_next(self, user, project, **answer):
        """Answer whatever is served next, and return that item."""
        item = leases.serve(actor=user, project=project).item
        answers.submit(actor=user, project=project, item_id=item.pk, answer=answer)
        return Item.objects.get(pk=item.pk)

    def client(self, user):
        client = Client()
        client.force_login(user)
        return client
