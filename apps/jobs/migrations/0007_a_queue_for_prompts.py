from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0006_a_jobs_question"),
    ]

    operations = [
        migrations.AlterField(
            model_name="job",
            name="queue",
            field=models.CharField(
                choices=[("files", "Files"), ("models", "Models"), ("previews", "Previews"), ("prompts", "Prompts")],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="worker",
            name="queue",
            field=models.CharField(
                choices=[("files", "Files"), ("models", "Models"), ("previews", "Previews"), ("prompts", "Prompts")],
                max_length=20,
            ),
        ),
    ]
