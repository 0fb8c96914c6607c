import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    initial = True

    dependencies = [
        ("people", "0001_initial"),
        ("projects", "0001_squashed"),
    ]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("title", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "author",
                    models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="people.user"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
                (
                    "reverts",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reverted_by",
                        to="gazetteer.change",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Entry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("key", models.TextField()),
                ("head", models.TextField()),
                ("folded", models.TextField()),
                ("label", models.CharField(blank=True, max_length=200)),
                ("context", models.TextField(blank=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("absent", "Absent"),
                            ("removed", "Removed"),
                            ("harvested", "Harvested"),
                            ("hint", "Hint"),
                            ("always", "Always"),
                            ("never", "Never"),
                        ],
                        max_length=10,
                    ),
                ),
                ("finals", models.PositiveIntegerField(default=0)),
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
        migrations.CreateModel(
            name="Step",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "before",
                    models.CharField(
                        choices=[
                            ("absent", "Absent"),
                            ("removed", "Removed"),
                            ("harvested", "Harvested"),
                            ("hint", "Hint"),
                            ("always", "Always"),
                            ("never", "Never"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "after",
                    models.CharField(
                        choices=[
                            ("absent", "Absent"),
                            ("removed", "Removed"),
                            ("harvested", "Harvested"),
                            ("hint", "Hint"),
                            ("always", "Always"),
                            ("never", "Never"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "change",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gazetteer.change"
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="gazetteer.entry"
                    ),
                ),
            ],
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(fields=["project", "folded", "id"], name="entry_in_order"),
        ),
        migrations.AddIndex(
            model_name="entry",
            index=models.Index(
                condition=models.Q(("finals__gt", 0)), fields=["project", "finals"], name="entry_from_finals"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.UniqueConstraint(
                fields=("project", "head", "key", "label", "context"), name="each_entry_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="entry",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("label", ""), _negated=True),
                    ("state__in", ["never", "absent", "removed"]),
                    _connector="OR",
                ),
                name="only_a_ban_has_no_type",
            ),
        ),
    ]
