from django.conf import settings
from django.db import migrations, models
from django.utils import timezone

from apps.core.db.creating import CreatesTables


class Migration(CreatesTables):
    dependencies = [("adjudication", "0003_examples_follow_rulings"), ("jobs", "0005_what_a_job_leaves")]

    operations = [
        migrations.CreateModel(
            "Settlement",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("rule", models.CharField(max_length=20)),
                ("questions", models.JSONField(default=dict)),
                ("items", models.PositiveIntegerField(default=0)),
                ("at", models.DateTimeField(default=timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                ("by", models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")),
                ("job", models.ForeignKey("jobs.job", models.SET_NULL, null=True, related_name="+")),
                ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="+", db_index=False)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("project", "number"), name="each_settlement_once")]
            },
        ),
    ]
