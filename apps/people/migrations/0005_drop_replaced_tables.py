from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("people", "0004_allauth")]
    operations = [
        migrations.DeleteModel("Attempt"),
        migrations.DeleteModel("Identity"),
        migrations.RemoveField("user", "is_email_confirmed"),
    ]
