import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import apps.projects.models
import apps.projects.presets
from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [
        ("projects", "0001_initial"),
        ("projects", "0002_spans_task"),
        ("projects", "0003_review_and_care"),
        ("projects", "0004_revisions_and_serving"),
        ("projects", "0005_first_revisions"),
    ]

    initial = True

    dependencies = [
        ("people", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Project",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("slug", models.SlugField(max_length=80, unique=True)),
                ("name", models.CharField(max_length=120)),
                ("task", models.CharField(choices=apps.projects.presets.task_choices, max_length=20)),
                (
                    "scale",
                    models.CharField(
                        choices=[
                            ("nominal", "Nominal: the labels have no order"),
                            ("ordinal", "Ordinal: the labels are in order"),
                            ("interval", "Interval: the labels are numbers"),
                        ],
                        default="nominal",
                        max_length=20,
                    ),
                ),
                ("guidelines", models.TextField(blank=True)),
                ("labels_from_imports", models.BooleanField(default=False)),
                ("readings", models.PositiveSmallIntegerField(default=2)),
                ("overlap_percent", models.PositiveSmallIntegerField(default=100)),
                ("unassisted_percent", models.PositiveSmallIntegerField(default=20)),
                ("shown_meta", models.JSONField(default=list)),
                ("meta_keys", models.JSONField(default=list)),
                ("seed", models.PositiveIntegerField(default=apps.projects.models.new_seed)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("is_harmful", models.BooleanField(default=False)),
                ("gold_percent", models.PositiveSmallIntegerField(default=10)),
                ("guidelines_revision", models.PositiveIntegerField(default=0)),
                ("label_changes", models.PositiveIntegerField(default=0)),
                ("random_percent", models.PositiveSmallIntegerField(default=20)),
                ("serves_uncertain", models.BooleanField(default=False)),
                ("third_reading", models.BooleanField(default=False)),
            ],
            options={
                "constraints": [
                    models.CheckConstraint(condition=models.Q(("readings__gte", 1)), name="at_least_one_reading"),
                    models.CheckConstraint(
                        condition=models.Q(("overlap_percent__lte", 100), ("unassisted_percent__lte", 100)),
                        name="shares_are_percentages",
                    ),
                    models.CheckConstraint(
                        condition=models.Q(("gold_percent__lte", 100), ("random_percent__lte", 100)),
                        name="serving_shares_are_percentages",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("roles", models.JSONField(default=list)),
                ("note", models.CharField(blank=True, max_length=120)),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("expires_at", models.DateTimeField()),
                (
                    "made_by",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="people.user"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Member",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[
                            ("manager", "Manager"),
                            ("annotator", "Annotator"),
                            ("adjudicator", "Adjudicator"),
                            ("moderator", "Moderator"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="people.user"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "user", "role"), name="each_role_once")],
            },
        ),
        migrations.CreateModel(
            name="GuidelinesRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField(blank=True)),
                ("summary", models.CharField(blank=True, max_length=300)),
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
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "number"), name="each_guidelines_revision_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="GuidelinesRead",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                (
                    "user",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="people.user"),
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
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "user"), name="one_read_mark_per_person")],
            },
        ),
    ]
