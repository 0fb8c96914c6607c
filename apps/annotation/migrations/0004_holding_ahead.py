from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0003_rounds_quotas_and_rework"),
        ("corpus", "0003_final_indexes"),
        ("projects", "0007_events_by_time"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="annotation",
            name="annotation_by_person",
        ),
        migrations.AddField(
            model_name="lease",
            name="is_ahead",
            field=models.BooleanField(default=False),
        ),
        migrations.AddIndex(
            model_name="annotation",
            index=models.Index(fields=["annotator", "project", "revision"], name="annotation_by_person"),
        ),
    ]
