import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("jobs", "0002_progress_and_previews"),
    ]

    operations = [
        migrations.CreateModel(
            name="Chunk",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("attempt", models.PositiveIntegerField()),
                ("name", models.CharField(max_length=40)),
                ("arguments", models.JSONField(default=dict)),
                ("first", models.BigIntegerField()),
                ("last", models.BigIntegerField()),
                ("size", models.PositiveIntegerField()),
                ("holder", models.UUIDField(null=True)),
                ("touched_at", models.DateTimeField(null=True)),
                ("saved", models.PositiveIntegerField(default=0)),
                ("is_done", models.BooleanField(default=False)),
                (
                    "job",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="jobs.job"),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("job", "attempt", "first"), name="rows_are_cut_once")],
            },
        ),
    ]
