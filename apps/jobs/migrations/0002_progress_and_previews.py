from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="job",
            name="losses",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="job",
            name="result",
            field=models.JSONField(null=True),
        ),
        migrations.AddField(
            model_name="job",
            name="seconds_left",
            field=models.PositiveIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="job",
            name="queue",
            field=models.CharField(
                choices=[("files", "Files"), ("models", "Models"), ("previews", "Previews")], max_length=20
            ),
        ),
        migrations.AlterField(
            model_name="worker",
            name="queue",
            field=models.CharField(
                choices=[("files", "Files"), ("models", "Models"), ("previews", "Previews")], max_length=20
            ),
        ),
    ]
