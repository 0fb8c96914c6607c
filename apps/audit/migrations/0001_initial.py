import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [("projects", "0007_events_by_time")]

    initial = True

    dependencies = [
        ("people", "0001_initial"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Event",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("action", models.CharField(max_length=40)),
                ("item_id", models.BigIntegerField(null=True)),
                ("data", models.JSONField(default=dict)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "actor",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "db_table": "projects_event",
                "indexes": [
                    models.Index(
                        condition=models.Q(("item_id__isnull", False)), fields=["item_id"], name="event_by_item"
                    ),
                    models.Index(fields=["actor", "at"], name="event_by_actor"),
                    models.Index(fields=["project", "at", "id"], name="event_by_time"),
                    models.Index(fields=["project", "action", "at", "id"], name="event_by_action"),
                ],
            },
        ),
    ]
