from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0008_shown_order"), ("projects", "0015_random_sample")]

    operations = [
        migrations.CreateModel(
            name="SampledItem",
            fields=[
                (
                    "item",
                    models.OneToOneField(
                        on_delete=models.CASCADE,
                        primary_key=True,
                        related_name="sampled",
                        serialize=False,
                        to="corpus.item",
                    ),
                ),
                ("position", models.BigIntegerField()),
                ("is_waiting", models.BooleanField(default=True)),
                (
                    "project",
                    models.ForeignKey(
                        db_index=False, on_delete=models.CASCADE, related_name="+", to="projects.project"
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["project", "position"], name="sample_in_order"),
                    models.Index(
                        condition=models.Q(("is_waiting", True)), fields=["project", "position"], name="sample_to_serve"
                    ),
                ]
            },
        )
    ]
