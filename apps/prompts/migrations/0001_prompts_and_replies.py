import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    initial = True

    dependencies = [
        ("corpus", "0004_finals_by_rule"),
        ("jobs", "0007_a_queue_for_prompts"),
        ("projects", "0015_random_sample"),
        ("questions", "0005_labels_from_imports"),
        ("taggers", "0008_taggers_side_by_side"),
    ]

    operations = [
        migrations.CreateModel(
            name="Draft",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("prompt", models.JSONField()),
                ("basis", models.CharField(max_length=64)),
                ("base", models.CharField(blank=True, max_length=500)),
                ("address", models.CharField(blank=True, max_length=64)),
                ("host", models.CharField(blank=True, max_length=300)),
                ("max_tokens", models.PositiveIntegerField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "question",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="questions.question"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="FrozenPrompt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("prompt", models.JSONField()),
                ("basis", models.CharField(max_length=64)),
                ("base", models.CharField(blank=True, max_length=500)),
                ("address", models.CharField(blank=True, max_length=64)),
                ("host", models.CharField(blank=True, max_length=300)),
                ("max_tokens", models.PositiveIntegerField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "version",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="taggers.version"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="OptIn",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("address", models.CharField(max_length=64)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "project",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Trial",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("prompt", models.JSONField()),
                ("basis", models.CharField(max_length=64)),
                ("base", models.CharField(blank=True, max_length=500)),
                ("address", models.CharField(blank=True, max_length=64)),
                ("host", models.CharField(blank=True, max_length=300)),
                ("max_tokens", models.PositiveIntegerField(null=True)),
                ("items", models.JSONField()),
                ("is_compared", models.BooleanField(default=False)),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="questions.question"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Usage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("calls", models.PositiveIntegerField(default=0)),
                ("unreported", models.PositiveIntegerField(default=0)),
                ("tokens_in", models.PositiveBigIntegerField(default=0)),
                ("tokens_out", models.PositiveBigIntegerField(default=0)),
                ("reserved", models.PositiveBigIntegerField(default=0)),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Reply",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64)),
                ("attempt", models.PositiveIntegerField()),
                ("awaited_at", models.DateTimeField(null=True)),
                ("text", models.TextField(blank=True)),
                ("score", models.FloatField(null=True)),
                ("probabilities", models.JSONField(null=True)),
                ("is_cut_short", models.BooleanField(default=False)),
                ("refusal", models.CharField(blank=True, max_length=200)),
                (
                    "item",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"),
                ),
                (
                    "job",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="projects.project",
                    ),
                ),
                (
                    "question",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="questions.question"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("awaited_at__isnull", False)), fields=["job"], name="awaited_replies"
                    )
                ],
                "constraints": [models.UniqueConstraint(fields=("project", "digest"), name="one_reply_per_request")],
            },
        ),
    ]
