from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("projects", "0001_initial"),
    ]

    operations = [
        migrations.AlterField(
            model_name="project",
            name="task",
            field=models.CharField(
                choices=[
                    ("address", "Address or reference"),
                    ("rhetoric", "TERF rhetoric"),
                    ("classify", "Own labels, single choice"),
                    ("multilabel", "Own labels, multiple choice"),
                    ("spans", "Named entities"),
                ],
                max_length=20,
            ),
        ),
    ]
