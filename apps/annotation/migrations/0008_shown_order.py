from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0007_retests")]
    operations = [
        migrations.AddField("lease", "shown_order", models.JSONField(null=True)),
        migrations.AddField("annotation", "shown_order", models.JSONField(null=True)),
        migrations.AddIndex(
            "annotation",
            models.Index(
                fields=["project"], name="annotations_with_order", condition=models.Q(shown_order__isnull=False)
            ),
        ),
    ]
