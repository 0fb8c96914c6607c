import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("review", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Pass",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
            ],
        ),
        migrations.AddField(
            model_name="appeal",
            name="heard_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="appeal",
            name="heard_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="appeal",
            name="note",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="appeal",
            name="result",
            field=models.CharField(
                blank=True,
                choices=[("kept", "The decision stays"), ("reversed", "The decision is reversed")],
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="case",
            name="revision",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="decision",
            name="agreed_by",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="decision",
            name="ended_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="decision",
            name="revision",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="rule",
            name="position",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddConstraint(
            model_name="appeal",
            constraint=models.UniqueConstraint(
                condition=models.Q(("result", "")), fields=("decision",), name="one_open_appeal_per_decision"
            ),
        ),
        migrations.AddConstraint(
            model_name="appeal",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    ("result", ""), models.Q(("heard_at__isnull", False), ("heard_by__isnull", False)), _connector="OR"
                ),
                name="a_result_has_an_author",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("outcome__in", ("engage", "mute", "block")), _negated=True),
                    ("rule__isnull", False),
                    _connector="OR",
                ),
                name="a_breach_names_a_rule",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("outcome__in", ("watch", "engage", "mute", "block")), _negated=True),
                    ("lapses_on__isnull", False),
                    _connector="OR",
                ),
                name="a_measure_lapses",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(
                    models.Q(("outcome", "block"), ("status", "standing"), _negated=True),
                    ("agreed_by__isnull", False),
                    _connector="OR",
                ),
                name="a_block_needs_two_moderators",
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.CheckConstraint(
                condition=models.Q(("agreed_by", models.F("author")), _negated=True), name="nobody_seconds_themselves"
            ),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(fields=("case", "revision"), name="one_decision_per_step"),
        ),
        migrations.AddConstraint(
            model_name="decision",
            constraint=models.UniqueConstraint(
                condition=models.Q(("status__in", ["pending", "standing"])),
                fields=("case",),
                name="one_live_decision_per_case",
            ),
        ),
        migrations.AddField(
            model_name="pass",
            name="case",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="review.case"
            ),
        ),
        migrations.AddField(
            model_name="pass",
            name="moderator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddConstraint(
            model_name="pass",
            constraint=models.UniqueConstraint(fields=("case", "moderator"), name="each_pass_once"),
        ),
    ]
