import django.db.models.deletion
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [("projects", "0008_open_tasks")]

    initial = True

    dependencies = [
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Label",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                ("position", models.PositiveIntegerField()),
                ("description", models.CharField(blank=True, max_length=300)),
                ("set_apart", models.BooleanField(default=False)),
                ("former_names", models.JSONField(default=list)),
                ("is_retired", models.BooleanField(default=False)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
                "db_table": "projects_label",
                "constraints": [models.UniqueConstraint(fields=("project", "name"), name="one_label_per_name")],
            },
        ),
    ]
