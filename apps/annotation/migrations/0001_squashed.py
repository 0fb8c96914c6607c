import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [
        ("annotation", "0001_initial"),
        ("annotation", "0002_drafts"),
        ("annotation", "0003_rounds_quotas_and_rework"),
        ("annotation", "0004_holding_ahead"),
    ]

    initial = True

    dependencies = [
        ("corpus", "0001_squashed"),
        ("people", "0001_initial"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Annotation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=1)),
                ("is_current", models.BooleanField(default=True)),
                ("is_late", models.BooleanField(default=False)),
                ("answer", models.JSONField()),
                ("prelabel", models.JSONField(null=True)),
                ("at", models.DateTimeField(null=True)),
                ("guidelines", models.PositiveIntegerField(null=True)),
                ("is_blind", models.BooleanField(default=True)),
                (
                    "purpose",
                    models.CharField(
                        choices=[
                            ("reading", "Reading"),
                            ("calibration", "Calibration"),
                            ("third", "Third"),
                            ("gold", "Gold"),
                        ],
                        default="reading",
                        max_length=20,
                    ),
                ),
                ("seconds", models.FloatField(null=True)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"
                    ),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "indexes": [models.Index(fields=["annotator", "project", "revision"], name="annotation_by_person")],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "annotator", "revision"), name="each_revision_once"),
                    models.UniqueConstraint(
                        condition=models.Q(("is_current", True)),
                        fields=("item", "annotator"),
                        name="one_current_annotation",
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("is_blind", True)),
                        fields=("item", "annotator"),
                        name="one_blind_annotation",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="Exposure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("item", "user"), name="one_exposure_per_item_and_person")
                ],
            },
        ),
        migrations.CreateModel(
            name="Flag",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("is_open", models.BooleanField(default=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "author",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
                ),
                (
                    "item",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(condition=models.Q(("is_open", True)), fields=["project", "item"], name="open_flags")
                ],
            },
        ),
        migrations.CreateModel(
            name="Lease",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("held", "Held"),
                            ("answered", "Answered"),
                            ("skipped", "Skipped"),
                            ("lapsed", "Lapsed"),
                        ],
                        default="held",
                        max_length=20,
                    ),
                ),
                ("prelabel", models.JSONField(null=True)),
                ("served_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField()),
                ("draft", models.JSONField(null=True)),
                ("submissions", models.PositiveIntegerField(default=0)),
                ("is_gold", models.BooleanField(default=False)),
                ("is_ahead", models.BooleanField(default=False)),
                (
                    "annotator",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(
                        db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"
                    ),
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
                "indexes": [
                    models.Index(fields=["project", "annotator", "served_at"], name="lease_in_order"),
                    models.Index(fields=["project", "state", "annotator"], name="lease_by_state"),
                ],
                "constraints": [
                    models.UniqueConstraint(fields=("item", "annotator"), name="one_lease_per_item_and_person")
                ],
            },
        ),
        migrations.CreateModel(
            name="Quota",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("items", models.PositiveIntegerField()),
                (
                    "annotator",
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
                "constraints": [models.UniqueConstraint(fields=("project", "annotator"), name="one_quota_per_person")],
            },
        ),
        migrations.CreateModel(
            name="Rework",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("comment", models.TextField()),
                ("is_open", models.BooleanField(default=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
                (
                    "annotator",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
                ),
                (
                    "by",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
                ),
                (
                    "item",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"),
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
                "indexes": [
                    models.Index(
                        condition=models.Q(("is_open", True)), fields=["project", "annotator"], name="open_rework"
                    )
                ],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("is_open", True)), fields=("item", "annotator"), name="sent_back_once"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Round",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveSmallIntegerField()),
                ("pauses_other_work", models.BooleanField(default=True)),
                ("guidelines", models.PositiveIntegerField(null=True)),
                ("is_open", models.BooleanField(default=True)),
                ("started_at", models.DateTimeField(null=True)),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("project", "number"), name="each_round_once"),
                    models.UniqueConstraint(
                        condition=models.Q(("is_open", True)), fields=("project",), name="one_open_round"
                    ),
                ],
            },
        ),
    ]
