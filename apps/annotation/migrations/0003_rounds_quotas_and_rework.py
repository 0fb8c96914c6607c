import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0002_drafts"),
        ("corpus", "0002_rounds_gold_and_rank"),
        ("projects", "0004_revisions_and_serving"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Quota",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("items", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="Rework",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("comment", models.TextField()),
                ("is_open", models.BooleanField(default=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now, null=True)),
            ],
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
            ],
        ),
        migrations.AddField(
            model_name="annotation",
            name="guidelines",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AddField(
            model_name="annotation",
            name="is_blind",
            field=models.BooleanField(default=True),
        ),
        migrations.RunSQL("UPDATE annotation_annotation SET is_blind = is_current", migrations.RunSQL.noop),
        migrations.AddField(
            model_name="annotation",
            name="purpose",
            field=models.CharField(
                choices=[("reading", "Reading"), ("calibration", "Calibration"), ("third", "Third"), ("gold", "Gold")],
                default="reading",
                max_length=20,
            ),
        ),
        migrations.AddField(
            model_name="annotation",
            name="seconds",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="lease",
            name="is_gold",
            field=models.BooleanField(default=False),
        ),
        migrations.AddConstraint(
            model_name="annotation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_blind", True)), fields=("item", "annotator"), name="one_blind_annotation"
            ),
        ),
        migrations.AddField(
            model_name="quota",
            name="annotator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="quota",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddField(
            model_name="rework",
            name="annotator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="rework",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="rework",
            name="item",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"),
        ),
        migrations.AddField(
            model_name="rework",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddField(
            model_name="round",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddConstraint(
            model_name="quota",
            constraint=models.UniqueConstraint(fields=("project", "annotator"), name="one_quota_per_person"),
        ),
        migrations.AddIndex(
            model_name="rework",
            index=models.Index(
                condition=models.Q(("is_open", True)), fields=["project", "annotator"], name="open_rework"
            ),
        ),
        migrations.AddConstraint(
            model_name="rework",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_open", True)), fields=("item", "annotator"), name="sent_back_once"
            ),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="each_round_once"),
        ),
        migrations.AddConstraint(
            model_name="round",
            constraint=models.UniqueConstraint(
                condition=models.Q(("is_open", True)), fields=("project",), name="one_open_round"
            ),
        ),
    ]
