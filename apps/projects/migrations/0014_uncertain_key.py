from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0013_layout_and_markdown")]

    operations = [migrations.AddField("project", "uncertain_key", models.CharField(blank=True, max_length=40))]
