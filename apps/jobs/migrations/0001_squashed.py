import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [
        ("jobs", "0001_initial"),
        ("jobs", "0002_progress_and_previews"),
        ("jobs", "0003_chunks"),
        ("jobs", "0004_foreground"),
    ]

    initial = True

    dependencies = [
        ("people", "0001_initial"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Job",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=40)),
                ("title", models.CharField(max_length=300)),
                (
                    "queue",
                    models.CharField(
                        choices=[("files", "Files"), ("models", "Models"), ("previews", "Previews")], max_length=20
                    ),
                ),
                ("arguments", models.JSONField(default=dict)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("queued", "Waiting"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("failed", "Failed"),
                            ("cancelled", "Cancelled"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("crashes", models.PositiveIntegerField(default=0)),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("total", models.PositiveBigIntegerField(default=0)),
                ("message", models.TextField(blank=True)),
                ("details", models.JSONField(default=list)),
                ("remedy", models.JSONField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("touched_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("losses", models.JSONField(default=list)),
                ("result", models.JSONField(null=True)),
                ("seconds_left", models.PositiveIntegerField(null=True)),
                ("is_foreground", models.BooleanField(default=False)),
                (
                    "actor",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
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
            name="Worker",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=200)),
                (
                    "queue",
                    models.CharField(
                        choices=[("files", "Files"), ("models", "Models"), ("previews", "Previews")], max_length=20
                    ),
                ),
                ("seen_at", models.DateTimeField()),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("name", "queue"), name="one_row_per_worker_and_queue")],
            },
        ),
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("attempt", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("holder", models.UUIDField(null=True)),
                ("touched_at", models.DateTimeField(null=True)),
                ("saved", models.PositiveIntegerField(default=0)),
                ("is_done", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("job", "attempt", "first"), name="rows_are_cut_once")],
            },
        ),
    ]
