import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [("taggers", "0001_initial"), ("taggers", "0002_span_taggers"), ("taggers", "0003_erasure")]

    initial = True

    dependencies = [
        ("corpus", "0001_squashed"),
        ("jobs", "0001_squashed"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Version",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("key", models.UUIDField(unique=True)),
                ("tagger", models.CharField(max_length=40)),
                ("base", models.CharField(max_length=500)),
                ("settings", models.JSONField(default=dict)),
                ("seed", models.PositiveIntegerField()),
                ("fingerprint", models.CharField(max_length=64)),
                ("learned_from", models.PositiveIntegerField()),
                ("method", models.TextField()),
                ("scores", models.JSONField(null=True)),
                ("is_active", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("losses", models.JSONField(default=list)),
                ("types", models.JSONField(default=list)),
                ("saw_erased", models.BooleanField(default=False)),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="jobs.job"),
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
            name="Prediction",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to="corpus.item"
                    ),
                ),
                ("tagger", models.CharField(max_length=200)),
                ("number", models.IntegerField(null=True)),
                ("answer", models.JSONField()),
                ("score", models.FloatField(null=True)),
                ("matches", models.JSONField(default=list)),
                (
                    "version",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="taggers.version"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="version_numbers_are_unique"),
        ),
        migrations.AddConstraint(
            model_name="version",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_active", True)), fields=("project",), name="one_active_version"
            ),
        ),
    ]
