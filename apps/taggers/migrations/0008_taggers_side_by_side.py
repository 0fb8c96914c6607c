from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def number_the_lines(apps: Any, schema_editor: Any) -> None:
    firsts: dict[tuple[int, str, str], int] = {}
    for version in apps.get_model("taggers", "Version").objects.order_by("number"):
        line = firsts.setdefault((version.question_id, version.tagger, version.base), version.number)
        for model in ("Prediction", "FormerPrediction"):
            apps.get_model("taggers", model).objects.filter(version=version).update(line=line)


class Migration(migrations.Migration):
    dependencies = [("taggers", "0007_abstentions")]

    operations = [
        migrations.CreateModel(
            name="PrelabelChoice",
            fields=[
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="questions.question",
                    ),
                ),
                ("is_automatic", models.BooleanField(default=True)),
                ("tagger", models.CharField(default="", max_length=200)),
                ("line", models.PositiveIntegerField(default=0)),
                ("number", models.IntegerField(null=True)),
                ("reached", models.BigIntegerField(null=True)),
            ],
        ),
        migrations.RemoveConstraint(model_name="prediction", name="one_prediction_per_tagger"),
        migrations.AddField(model_name="formerprediction", name="line", field=models.PositiveIntegerField(default=0)),
        migrations.AddField(model_name="prediction", name="line", field=models.PositiveIntegerField(default=0)),
        migrations.AddConstraint(
            model_name="prediction",
            constraint=models.UniqueConstraint(
                fields=("item", "question", "tagger", "position", "line"), name="one_prediction_per_tagger"
            ),
        ),
        migrations.RunPython(number_the_lines, migrations.RunPython.noop),
    ]
