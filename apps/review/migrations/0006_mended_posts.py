from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


def _link(to: str, on_delete: Any, **more: Any) -> Any:
    return models.ForeignKey(to=to, on_delete=on_delete, related_name="+", **more)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0005_what_a_job_leaves"), ("review", "0005_context_and_aliases")]

    operations = [
        migrations.AddField("case", "posts_changed_in", models.PositiveIntegerField(null=True)),
        migrations.AddField("post", "has_id", models.BooleanField(default=True)),
        migrations.AddField("post", "added_by", _link("jobs.job", django.db.models.deletion.SET_NULL, null=True)),
        migrations.AddIndex(
            "post", models.Index(fields=["project"], condition=models.Q(has_id=False), name="posts_without_ids")
        ),
        migrations.CreateModel(
            "FormerPost",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.CharField(max_length=500)),
                ("has_id", models.BooleanField(default=True)),
                ("created_at", models.DateTimeField(null=True)),
                ("url", models.TextField(blank=True)),
                ("replies_to", models.TextField(blank=True)),
                ("warning", models.TextField(blank=True)),
                ("languages", models.JSONField(null=True)),
                ("text", models.TextField()),
                ("context", models.JSONField(default=list)),
                ("replaced_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("post", _link("review.post", django.db.models.deletion.CASCADE, db_index=False)),
                ("job", _link("jobs.job", django.db.models.deletion.SET_NULL, null=True)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("post", "job"), name="one_former_post_per_import")]
            },
        ),
    ]
