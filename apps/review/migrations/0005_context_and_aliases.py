from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0004_fill_list_entries")]

    operations = [
        migrations.AddField("account", "aliases", models.JSONField(default=list)),
        migrations.AddField("account", "domain_is_assumed", models.BooleanField(default=False)),
        migrations.AddField("listentry", "likely_digest", models.CharField(blank=True, default="", max_length=64)),
        migrations.AddField("post", "context", models.JSONField(default=list)),
    ]
