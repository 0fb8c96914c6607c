from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0001_squashed")]

    operations = [
        migrations.AddField(model_name="lease", name="attempt", field=models.CharField(blank=True, max_length=64)),
    ]
