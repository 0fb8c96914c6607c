from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("projects", "0009_archives_claims_and_confirmations"), ("questions", "0003_questions")]
    operations = [migrations.RemoveField("project", "scale")]
