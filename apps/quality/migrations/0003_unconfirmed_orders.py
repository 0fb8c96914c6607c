"""Labels that files brought to an ordinal scale stand in the order in which they came."""

import re
from typing import Any

from django.db import migrations


def unsettle_imported_labels(apps: Any, schema_editor: Any) -> None:
    Project, Label, Event = (apps.get_model(name) for name in ("projects.Project", "questions.Label", "audit.Event"))
    Chunk = apps.get_model("exchange", "ImportedChunk")
    for project in Project.objects.filter(scale="ordinal"):
        labels = Label.objects.filter(project=project)
        are_numbers = all(re.fullmatch(r"[-+]?\d*\.?\d+", name) for name in labels.values_list("name", flat=True))
        if are_numbers or Event.objects.filter(project=project, action="labels.ordered").exists():
            continue
        if not project.labels_from_imports:
            brought = Chunk.objects.filter(project=project).values_list("labels", flat=True)
            labels = labels.filter(pk__in={pk for ids in brought for pk in ids})
        labels.update(is_placed=False)


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0002_second_readings"),
        ("questions", "0002_placed_labels"),
        ("exchange", "0001_squashed"),
    ]
    operations = [migrations.RunPython(unsettle_imported_labels, migrations.RunPython.noop)]
