from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0011_requires_second_factor")]

    operations = [migrations.AddField("project", "retest_percent", models.PositiveSmallIntegerField(default=0))]
