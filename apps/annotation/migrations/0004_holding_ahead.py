from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0003_rounds_quotas_and_rework"),
    ]

    operations = [
        migrations.AddField(
            model_name="lease",
            name="is_ahead",
            field=models.BooleanField(default=False),
        ),
    ]
