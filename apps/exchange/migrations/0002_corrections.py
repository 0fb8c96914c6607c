import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("corpus", "0002_items_without_text"), ("exchange", "0001_squashed")]

    operations = [
        migrations.AddField(model_name="importedchunk", name="given_text", field=models.JSONField(default=list)),
        migrations.AddField(model_name="importedchunk", name="only_meta", field=models.JSONField(default=list)),
        migrations.AddField(model_name="importedchunk", name="corrected_keys", field=models.JSONField(default=list)),
        migrations.AddField(model_name="importedchunk", name="notes", field=models.JSONField(default=dict)),
        migrations.CreateModel(
            name="FormerValues",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("meta", models.JSONField(default=dict)),
                ("was_gold", models.BooleanField(default=False)),
                ("final", models.JSONField(null=True)),
                ("final_source", models.CharField(blank=True, max_length=20)),
                ("final_at", models.DateTimeField(null=True)),
                (
                    "chunk",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="exchange.importedchunk"
                    ),
                ),
                (
                    "item",
                    models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="corpus.item"),
                ),
            ],
        ),
    ]
