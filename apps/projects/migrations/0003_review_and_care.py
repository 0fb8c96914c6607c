from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0002_spans_task"),
    ]

    operations = [
        migrations.AddField(
            model_name="project",
            name="is_harmful",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="user",
            name="break_minutes",
            field=models.PositiveIntegerField(default=20),
        ),
        migrations.AddField(
            model_name="user",
            name="daily_limit",
            field=models.PositiveIntegerField(default=100),
        ),
        migrations.AlterField(
            model_name="member",
            name="role",
            field=models.CharField(
                choices=[
                    ("manager", "Manager"),
                    ("annotator", "Annotator"),
                    ("adjudicator", "Adjudicator"),
                    ("moderator", "Moderator"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="project",
            name="task",
            field=models.CharField(
                choices=[
                    ("address", "Address or reference"),
                    ("rhetoric", "TERF rhetoric"),
                    ("classify", "Own labels, single choice"),
                    ("multilabel", "Own labels, multiple choice"),
                    ("spans", "Named entities"),
                    ("review", "Account review"),
                ],
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="event",
            index=models.Index(fields=["actor", "at"], name="event_by_actor"),
        ),
    ]
