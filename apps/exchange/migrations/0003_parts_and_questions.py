from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("exchange", "0002_corrections")]

    operations = [
        migrations.AddField(model_name="importedchunk", name="given_parts", field=models.JSONField(default=list)),
        migrations.AddField(model_name="importedchunk", name="questions", field=models.JSONField(default=list)),
    ]
