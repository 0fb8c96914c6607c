import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import apps.core.db.expressions
from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    replaces = [("corpus", "0001_initial"), ("corpus", "0002_rounds_gold_and_rank"), ("corpus", "0003_final_indexes")]

    initial = True

    dependencies = [
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Item",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=255)),
                ("mention_start", models.PositiveIntegerField(null=True)),
                ("mention_end", models.PositiveIntegerField(null=True)),
                ("reopened", models.BooleanField(default=False)),
                ("revision", models.PositiveIntegerField(default=0)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("new", "Not labelled"),
                            ("partial", "Needs another reading"),
                            ("dispute", "In dispute"),
                            ("sent-back", "Sent back"),
                            ("final", "Final"),
                            ("discarded", "Discarded"),
                        ],
                        default="new",
                        max_length=20,
                    ),
                ),
                (
                    "turn",
                    models.PositiveSmallIntegerField(
                        choices=[(0, "Calibration"), (1, "Started"), (2, "Unread")], default=2, null=True
                    ),
                ),
                ("closed_to", models.TextField(blank=True, default="")),
                ("meta", models.JSONField(default=dict)),
                ("text", models.TextField()),
                ("in_open_round", models.BooleanField(default=False)),
                ("is_gold", models.BooleanField(default=False)),
                ("rank", models.PositiveSmallIntegerField(default=10000)),
                ("round", models.PositiveSmallIntegerField(null=True)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Person",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("variants", models.JSONField(default=list)),
                ("meta", models.JSONField(default=dict)),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Final",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, primary_key=True, serialize=False, to="corpus.item"
                    ),
                ),
                ("answer", models.JSONField()),
                (
                    "source",
                    models.CharField(
                        choices=[
                            ("unanimous", "Unanimous"),
                            ("single", "Single"),
                            ("adjudicated", "Adjudicated"),
                            ("imported", "Imported"),
                        ],
                        max_length=20,
                    ),
                ),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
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
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(fields=["project", "state", "id"], name="item_by_state"),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("turn__isnull", False)),
                fields=["project", "turn", "closed_to", "rank", "id"],
                name="item_to_serve",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("round__isnull", False)), fields=["project", "round"], name="item_by_round"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=models.Q(("is_gold", True)), fields=["project", "id"], name="gold_items"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.UniqueConstraint(fields=("project", "key"), name="one_item_per_id"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("mention_end__isnull", True), ("mention_start__isnull", True)),
                    models.Q(
                        ("mention_end__gt", models.F("mention_start")),
                        ("mention_end__isnull", False),
                        ("mention_start__isnull", False),
                    ),
                    _connector="OR",
                ),
                name="mention_is_whole",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("turn__isnull", True), ("state__in", ["new", "partial"]), _connector="OR"),
                name="only_open_items_are_served",
            ),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("is_gold", False), ("state", "final"), _connector="OR"), name="gold_is_final"
            ),
        ),
        migrations.AddIndex(
            model_name="final",
            index=models.Index(
                models.F("project"),
                models.F("source"),
                apps.core.db.expressions.OnlyLabel("answer"),
                models.F("item"),
                name="final_tally",
            ),
        ),
        migrations.AddIndex(
            model_name="final",
            index=models.Index(fields=["project", "at", "item"], name="final_by_time"),
        ),
    ]
