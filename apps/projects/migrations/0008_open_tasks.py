from django.db import migrations, models

import apps.projects.presets


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0007_events_by_time"),
    ]

    operations = [
        migrations.AlterField(
            model_name="project",
            name="task",
            field=models.CharField(choices=apps.projects.presets.task_choices, max_length=20),
        ),
    ]
