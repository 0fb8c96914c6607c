from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("questions", "0004_several_questions")]

    operations = [migrations.AddField("question", "labels_from_imports", models.BooleanField(default=False))]
