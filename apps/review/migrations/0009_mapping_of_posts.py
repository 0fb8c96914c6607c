import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0008_fill_aliases")]

    operations = [
        migrations.AddField("setup", "posts_mapping", models.JSONField(null=True)),
        migrations.CreateModel(
            "PostsUpload",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("file", models.CharField(max_length=100)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("job", models.ForeignKey("jobs.job", models.SET_NULL, null=True, related_name="+")),
                ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="+")),
            ],
        ),
    ]
