import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0007_a_queue_for_prompts"),
        ("projects", "0015_random_sample"),
        ("review", "0014_context"),
    ]

    operations = [
        migrations.AddField(
            model_name="account",
            name="falls_short_of",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="accountmodel",
            name="more_topics",
            field=models.JSONField(default=list),
        ),
        migrations.CreateModel(
            name="Funnel",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("model", models.CharField(max_length=300)),
                ("threshold", models.FloatField(null=True)),
                ("counts", models.JSONField()),
                ("guard", models.JSONField(null=True)),
                ("at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "job",
                    models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
                (
                    "project",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
        ),
    ]
