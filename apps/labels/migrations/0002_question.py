from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def give_each_its_question(apps: Any, schema_editor: Any) -> None:
    """Each project has one question at this point."""
    questions = apps.get_model("questions", "Question").objects.filter(project=models.OuterRef("project"))
    first = models.Subquery(questions.order_by("pk").values("pk")[:1])
    apps.get_model("labels", "Relabelling").objects.update(question=first)
    # PostgreSQL alters no table whose deferred checks are still waiting.
    schema_editor.connection.check_constraints(table_names=["workspace_relabelling"])


def question(**options: Any) -> models.ForeignKey:
    return models.ForeignKey(
        "questions.question", django.db.models.deletion.CASCADE, related_name="+", db_index=False, **options
    )


class Migration(migrations.Migration):
    dependencies = [("labels", "0001_initial"), ("questions", "0005_labels_from_imports")]

    operations = [
        migrations.AddField("relabelling", "question", question(null=True)),
        migrations.RunPython(give_each_its_question, migrations.RunPython.noop),
        migrations.AlterField("relabelling", "question", question()),
    ]
