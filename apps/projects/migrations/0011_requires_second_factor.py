from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0010_scale_belongs_to_the_question")]
    operations = [migrations.AddField("project", "requires_second_factor", models.BooleanField(default=False))]
