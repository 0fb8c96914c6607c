from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_attempts"), ("jobs", "0005_what_a_job_leaves")]

    operations = [
        migrations.CreateModel(
            "Trait",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("value", models.TextField()),
                ("job", models.ForeignKey("jobs.job", models.SET_NULL, null=True, related_name="+")),
                ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="+", db_index=False)),
                ("rater", models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")),
            ],
            options={"indexes": [models.Index(fields=["project", "name"], name="traits_by_name")]},
        ),
    ]
