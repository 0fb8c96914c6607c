import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0003_review_and_care"),
    ]

    operations = [
        migrations.CreateModel(
            name="GuidelinesRead",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name="GuidelinesRevision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("text", models.TextField(blank=True)),
                ("summary", models.CharField(blank=True, max_length=300)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.AddField(
            model_name="label",
            name="former_names",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="label",
            name="is_retired",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="gold_percent",
            field=models.PositiveSmallIntegerField(default=10),
        ),
        migrations.AddField(
            model_name="project",
            name="guidelines_revision",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="project",
            name="label_changes",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="project",
            name="random_percent",
            field=models.PositiveSmallIntegerField(default=20),
        ),
        migrations.AddField(
            model_name="project",
            name="serves_uncertain",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="project",
            name="third_reading",
            field=models.BooleanField(default=False),
        ),
        migrations.AddConstraint(
            model_name="project",
            constraint=models.CheckConstraint(
                condition=models.Q(("gold_percent__lte", 100), ("random_percent__lte", 100)),
                name="serving_shares_are_percentages",
            ),
        ),
        migrations.AddField(
            model_name="guidelinesread",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddField(
            model_name="guidelinesread",
            name="user",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="guidelinesrevision",
            name="by",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="+", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.AddField(
            model_name="guidelinesrevision",
            name="project",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddConstraint(
            model_name="guidelinesread",
            constraint=models.UniqueConstraint(fields=("project", "user"), name="one_read_mark_per_person"),
        ),
        migrations.AddConstraint(
            model_name="guidelinesrevision",
            constraint=models.UniqueConstraint(fields=("project", "number"), name="each_guidelines_revision_once"),
        ),
    ]
