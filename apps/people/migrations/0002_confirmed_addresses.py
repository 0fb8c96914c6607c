from django.db import migrations, models


class Migration(migrations.Migration):
    # A database that has had that migration has this column.
    replaces = [("splits", "0002_removals")]
    dependencies = [("people", "0001_initial")]
    operations = [
        migrations.AddField(
            model_name="user",
            name="is_email_confirmed",
            field=models.BooleanField(default=False),
        ),
    ]
