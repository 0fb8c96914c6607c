import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("projects", "0001_initial"),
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
                            ("final", "Final"),
                            ("discarded", "Discarded"),
                        ],
                        default="new",
                        max_length=20,
                    ),
                ),
                (
                    "turn",
                    models.PositiveSmallIntegerField(choices=[(0, "Started"), (1, "Unread")], default=1, null=True),
                ),
                ("closed_to", models.TextField(blank=True, default="")),
                ("meta", models.JSONField(default=dict)),
                ("text", models.TextField()),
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
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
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
                fields=["project", "turn", "closed_to", "id"],
                name="item_to_serve",
            ),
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
    ]
