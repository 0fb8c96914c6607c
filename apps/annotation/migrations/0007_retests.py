from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_traits")]

    operations = [
        migrations.CreateModel(
            "Retest",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("revision", models.PositiveIntegerField(default=1)),
                ("is_current", models.BooleanField(default=True)),
                ("answer", models.JSONField()),
                ("prelabel", models.JSONField(null=True)),
                ("guidelines", models.PositiveIntegerField(null=True)),
                ("seconds", models.FloatField(null=True)),
                ("at", models.DateTimeField(null=True)),
                ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="+")),
                ("item", models.ForeignKey("corpus.item", models.CASCADE, related_name="+")),
                ("annotator", models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="+")),
            ],
        ),
        migrations.AddField("lease", "is_retest", models.BooleanField(default=False)),
    ]
