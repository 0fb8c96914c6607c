from typing import Any

from django.db import migrations


def number_the_guidelines(apps: Any, schema_editor: Any) -> None:
    Project, Event, User = (apps.get_model("projects", name) for name in ("Project", "Event", "User"))
    Revision = apps.get_model("projects", "GuidelinesRevision")
    writing = ["project.created", "guidelines.changed", "guidelines.example_added"]
    for project in Project.objects.filter(guidelines_revision=0).exclude(guidelines=""):
        if last := Event.objects.filter(project=project, action__in=writing).order_by("pk").last():
            by, at = last.actor, last.at
        else:
            defaults = {"username": "(command line)", "is_active": False, "password": "!"}
            by, at = User.objects.get_or_create(kind="system", defaults=defaults)[0], project.created_at
        Revision.objects.create(project=project, number=1, text=project.guidelines, by=by, at=at)
        Project.objects.filter(pk=project.pk).update(guidelines_revision=1)


class Migration(migrations.Migration):
    dependencies = [("projects", "0004_revisions_and_serving")]

    operations = [migrations.RunPython(number_the_guidelines, migrations.RunPython.noop)]
