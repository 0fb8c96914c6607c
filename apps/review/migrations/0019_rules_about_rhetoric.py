from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("review", "0018_cited_private_posts")]

    operations = [
        migrations.AddField(model_name="rule", name="is_about_rhetoric", field=models.BooleanField(null=True))
    ]
