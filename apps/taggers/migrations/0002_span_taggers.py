from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("taggers", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="prediction",
            name="matches",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="version",
            name="losses",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="version",
            name="types",
            field=models.JSONField(default=list),
        ),
    ]
