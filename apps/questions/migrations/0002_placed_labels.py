from django.db import migrations, models


class Migration(migrations.Migration):
    # A database that has had that migration has this column.
    replaces = [("review", "0005_declared_languages")]
    dependencies = [("questions", "0001_initial")]
    operations = [
        migrations.AddField(
            model_name="label",
            name="is_placed",
            field=models.BooleanField(default=True),
        ),
    ]
