from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("taggers", "0002_span_taggers"),
    ]

    operations = [
        migrations.AddField(
            model_name="version",
            name="saw_erased",
            field=models.BooleanField(default=False),
        ),
    ]
