from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("corpus", "0001_squashed")]

    operations = [
        migrations.AlterField(
            model_name="item",
            name="state",
            field=models.CharField(
                choices=[
                    ("new", "Not labelled"),
                    ("partial", "Needs another reading"),
                    ("no-text", "Waits for its text"),
                    ("dispute", "In dispute"),
                    ("sent-back", "Sent back"),
                    ("final", "Final"),
                    ("discarded", "Discarded"),
                ],
                default="new",
                max_length=20,
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=models.Q(("text", "")), fields=["project", "id"], name="items_without_text"),
        ),
    ]
