from typing import Any

from django.db import migrations


def outdate(apps: Any, schema_editor: Any) -> None:
    """A classifier scores a long text by its most telling window, and its stored pre-labels were made by the mean."""
    apps.get_model("taggers", "Version").objects.filter(tagger="classifier").update(edition=1)


class Migration(migrations.Migration):
    dependencies = [("taggers", "0004_former_predictions")]

    operations = [migrations.RunPython(outdate, migrations.RunPython.noop)]
