from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("corpus", "0003_parts")]

    operations = [
        migrations.AddField(model_name="final", name="settlement", field=models.IntegerField(null=True)),
        migrations.AddField(model_name="final", name="readings_sum", field=models.BigIntegerField(null=True)),
        migrations.AlterField(
            model_name="final",
            name="source",
            field=models.CharField(
                choices=[
                    ("unanimous", "Unanimous"),
                    ("single", "Single"),
                    ("adjudicated", "Adjudicated"),
                    ("imported", "Imported"),
                    ("majority", "Majority"),
                    ("median", "Median"),
                    ("dawid-skene", "Dawid-Skene"),
                ],
                max_length=20,
            ),
        ),
    ]
