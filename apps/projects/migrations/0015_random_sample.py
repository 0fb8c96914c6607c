from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0014_uncertain_key")]

    operations = [
        migrations.AddField("project", "sample_size", models.PositiveIntegerField(default=0)),
        migrations.AddField("project", "sample_end", models.BigIntegerField(default=0)),
        migrations.AddField("project", "sample_key", models.CharField(blank=True, max_length=40)),
    ]
