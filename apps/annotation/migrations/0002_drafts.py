from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="lease",
            name="draft",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="lease",
            name="submissions",
            field=models.PositiveIntegerField(default=0),
        ),
    ]
