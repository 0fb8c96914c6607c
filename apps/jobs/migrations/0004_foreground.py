from typing import Any

from django.db import migrations, models

MARKER = 1000  # in `crashes`, which used to say that a command runs the job


def forwards(apps: Any, schema_editor: Any) -> None:
    apps.get_model("jobs", "Job").objects.filter(crashes=MARKER).update(is_foreground=True, crashes=0)


def backwards(apps: Any, schema_editor: Any) -> None:
    apps.get_model("jobs", "Job").objects.filter(is_foreground=True).update(crashes=MARKER)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_chunks")]

    operations = [
        migrations.AddField(model_name="job", name="is_foreground", field=models.BooleanField(default=False)),
        migrations.RunPython(forwards, backwards),
    ]
