import django.db.models.deletion
import django.utils.timezone
from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations, models


def mark_blocks(apps: Apps, schema_editor: object) -> None:
    apps.get_model("review", "Decision").objects.filter(outcome="block").update(needs_two=True)


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0015_random_sample"),
        ("review", "0010_engaging"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Discussion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.CreateModel(
            name="Interim",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lapses_on", models.DateField()),
                ("ended_at", models.DateTimeField(null=True)),
                ("is_withdrawn", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Measure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(max_length=40)),
                (
                    "action",
                    models.CharField(
                        choices=[
                            ("none", "Nothing"),
                            ("warn", "Warn"),
                            ("label", "Label"),
                            ("sensitive", "Mark as sensitive"),
                            ("freeze", "Freeze"),
                            ("limit", "Limit"),
                            ("suspend", "Suspend"),
                        ],
                        max_length=10,
                    ),
                ),
                ("label", models.CharField(blank=True, max_length=128)),
                ("needs_two", models.BooleanField(default=False)),
                (
                    "outcome",
                    models.CharField(
                        choices=[
                            ("no-action", "No action"),
                            ("unsure", "Unsure"),
                            ("watch", "Watch"),
                            ("engage", "Engage"),
                            ("mute", "Mute"),
                            ("block", "Block"),
                        ],
                        max_length=10,
                    ),
                ),
                ("rank", models.PositiveSmallIntegerField(default=1)),
                ("is_retired", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Remark",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("text", models.TextField()),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.RemoveConstraint(
            model_name="decision",
            name="one_live_decision_per_case",
        ),
        migrations.AddField(
            model_name="appeal",
            name="by_involved",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="appeal",
            name="softened_to",
            field=models.OneToOneField(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.decision"
            ),
        ),
        migrations.AddField(
            model_name="appeal",
            name="upheld_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="appeal",
            name="upheld_note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="needs_two",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="decision",
            name="own_severity",
            field=models.PositiveSmallIntegerField(choices=[(1, "Mild"), (2, "Serious"), (3, "Severe")], null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="severity",
            field=models.PositiveSmallIntegerField(choices=[(1, "Mild"), (2, "Serious"), (3, "Severe")], null=True),
        ),
        migrations.AlterField(
            model_name="appeal",
            name="result",
            field=models.CharField(
                blank=True,
                choices=[
                    ("kept", "The decision stays"),
                    ("softened", "The decision is softened"),
                    ("reversed", "The decision is reversed"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddConstraint(
            model_name="appeal",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("by_involved", True), ("result", "kept"), _negated=True),
                    models.Q(
                        ("upheld_by__isnull", False), models.Q(("upheld_by", models.F("heard_by")), _negated=True)
                    ),
                    _connector="OR",
                ),
                name="the_involved_uphold_only_together",
            ),
        ),
        migrations.AddField(
            model_name="discussion",
            name="case",
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.case"),
        ),
        migrations.AddField(
            model_name="discussion",
            name="first",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.decision"
            ),
        ),
        migrations.AddField(
            model_name="discussion",
            name="second",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.decision"
            ),
        ),
        migrations.AddField(
            model_name="discussion",
            name="settled_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="discussion",
            name="settlement",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.decision"
            ),
        ),
        migrations.AddField(
            model_name="discussion",
            name="third_called_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="interim",
            name="case",
            field=models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.case"),
        ),
        migrations.AddField(
            model_name="interim",
            name="decision",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.decision"
            ),
        ),
        migrations.AddField(
            model_name="measure",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddField(
            model_name="interim",
            name="measure",
            field=models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name="+", to="review.measure"),
        ),
        migrations.AddField(
            model_name="decision",
            name="measure",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="review.measure"
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("needs_two", True), ("status", "standing"), _negated=True),
                    ("agreed_by__isnull", False),
                    _connector="OR",
                ),
                name="a_heavy_measure_needs_two_moderators",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["pending", "standing"])),
                fields=("case", "status"),
                name="one_pending_and_one_standing_per_case",
            ),
        ),
        migrations.AddField(
            model_name="remark",
            name="author",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="remark",
            name="discussion",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.discussion"
            ),
        ),
        migrations.AddConstraint(
            model_name="measure",
            constraint=models.CheckConstraint(
                condition=models.Q(("outcome__in", ("engage", "mute", "block"))), name="a_measure_answers_a_breach"
            ),
        ),
        migrations.AddConstraint(
            model_name="measure",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("needs_two", True),
                    models.Q(("rank", 0), ("outcome", "block"), ("action", "suspend"), _connector="OR", _negated=True),
                    _connector="OR",
                ),
                name="the_heaviest_measures_need_two",
            ),
        ),
        migrations.RunPython(mark_blocks, migrations.RunPython.noop),
    ]
