from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0006_logins"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["project", "at", "id"], name="event_by_time"),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["project", "action", "at", "id"], name="event_by_action"),
        ),
    ]
