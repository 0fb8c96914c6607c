import django.db.models.deletion
from django.db import migrations, models

import apps.corpus.expressions


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0002_rounds_gold_and_rank"),
        ("projects", "0006_logins"),
    ]

    operations = [
        migrations.AlterField(
            model_name="final",
            name="project",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="projects.project"
            ),
        ),
        migrations.AddIndex(
            model_name="final",
            index=models.Index(
                models.F("project"),
                models.F("source"),
                apps.corpus.expressions.OnlyLabel("answer"),
                models.F("item"),
                name="final_tally",
            ),
        ),
        migrations.AddIndex(
            model_name="final",
            index=models.Index(fields=["project", "at", "item"], name="final_by_time"),
        ),
    ]
