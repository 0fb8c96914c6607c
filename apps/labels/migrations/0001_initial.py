import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [("workspace", "0001_initial")]

    initial = True

    dependencies = [
        ("corpus", "0001_squashed"),
        ("people", "0001_initial"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Relabelling",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "kind",
                    models.CharField(
                        choices=[("rename", "Rename"), ("merge", "Merge"), ("undo", "Undo")], max_length=10
                    ),
                ),
                ("old", models.CharField(max_length=200)),
                ("new", models.CharField(max_length=200)),
                ("before", models.JSONField(default=dict)),
                ("reached", models.BigIntegerField(default=0)),
                ("is_finished", models.BooleanField(default=False)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "by",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "undoes",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="undone_by",
                        to="labels.relabelling",
                    ),
                ),
            ],
            options={
                "db_table": "workspace_relabelling",
            },
        ),
        migrations.CreateModel(
            name="Original",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("place", models.CharField(max_length=40)),
                ("row", models.BigIntegerField()),
                ("stamp", models.CharField(blank=True, max_length=40)),
                ("value", models.JSONField()),
                (
                    "item",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"),
                ),
                (
                    "merge",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="labels.relabelling",
                    ),
                ),
            ],
            options={
                "db_table": "workspace_original",
            },
        ),
        migrations.AddConstraint(
            model_name="relabelling",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_finished", False)), fields=("project",), name="one_relabelling_at_a_time"
            ),
        ),
        migrations.AddConstraint(
            model_name="original",
            constraint=models.UniqueConstraint(fields=("merge", "place", "row"), name="each_original_once"),
        ),
    ]
