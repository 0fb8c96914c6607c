"""Undoing an undo puts a change back in force, and its title said that it was reverted twice."""

import re
from typing import Any

from django.db import migrations


def retitle(apps: Any, schema_editor: Any) -> None:
    Change = apps.get_model("gazetteer", "Change")
    for change in list(Change.objects.filter(reverts__isnull=False, title__startswith="Reverted: Reverted: ")):
        first = re.sub("^(Reverted: )+", "", change.title)
        times = (len(change.title) - len(first)) // len("Reverted: ")
        change.title = f"{'Reverted' if times % 2 else 'Restored'}: {first}"
        change.save(update_fields=["title"])


class Migration(migrations.Migration):
    dependencies = [("gazetteer", "0001_initial")]
    operations = [migrations.RunPython(retitle, migrations.RunPython.noop)]
