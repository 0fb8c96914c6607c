import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [("exchange", "0002_uploads_and_imported_chunks")]

    initial = True

    dependencies = [
        ("jobs", "0001_squashed"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="ImportedChunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_undone", models.BooleanField(default=False)),
                ("items", models.PositiveIntegerField(default=0)),
                ("annotations", models.PositiveIntegerField(default=0)),
                ("finals", models.PositiveIntegerField(default=0)),
                ("predictions", models.PositiveIntegerField(default=0)),
                ("labels", models.JSONField(default=list)),
                ("meta_keys", models.JSONField(default=list)),
                ("new_items", models.JSONField(default=list)),
                ("marks", models.JSONField(default=dict)),
                ("extended", models.JSONField(default=list)),
                ("were_open", models.JSONField(default=list)),
                ("given_final", models.JSONField(default=list)),
                ("given_prediction", models.JSONField(default=list)),
                ("given_meta", models.JSONField(default=dict)),
                (
                    "job",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file", models.CharField(max_length=100)),
                ("name", models.CharField(max_length=255)),
                ("size", models.PositiveBigIntegerField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="jobs.job"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
    ]
