"""A doubt's primary key was its item. It needs one of its own, so the rows move to new tables."""

from typing import Any

from django.db import migrations, models
from django.utils import timezone

from apps.core.db.creating import CreatesTables


def shared_fields() -> list[tuple[str, Any]]:
    return [
        ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
        ("item", models.ForeignKey("corpus.item", models.CASCADE, related_name="+", db_index=False)),
        ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="+")),
        ("question", models.ForeignKey("questions.question", models.CASCADE, related_name="+")),
        ("answer", models.JSONField()),
        ("score", models.FloatField()),
        ("tagger", models.CharField(max_length=200)),
    ]


def once_per_question(name: str) -> dict[str, Any]:
    return {"constraints": [models.UniqueConstraint(fields=("item", "question"), name=name)]}


def copy_rows(table: str, *more_columns: str) -> migrations.RunSQL:
    """Until now, only a project with one question could be searched."""
    columns = ", ".join(("item_id", "project_id", "answer", "score", "tagger", *more_columns))
    question = f"SELECT min(id) FROM questions_question WHERE project_id = quality_{table}.project_id"
    return migrations.RunSQL(
        f"INSERT INTO quality_new{table} ({columns}, question_id) SELECT {columns}, ({question}) FROM quality_{table}"
    )


class Migration(CreatesTables):
    dependencies = [("quality", "0003_unconfirmed_orders"), ("questions", "0004_several_questions")]

    operations = [
        migrations.CreateModel("NewOutOfFold", shared_fields(), once_per_question("one_out_of_fold_answer")),
        migrations.CreateModel(
            "NewDoubt",
            [
                *shared_fields(),
                ("final", models.JSONField()),
                ("raised_at", models.DateTimeField(default=timezone.now)),
                ("dismissed_by", models.ForeignKey("people.user", models.PROTECT, null=True, related_name="+")),
            ],
            once_per_question("one_doubt_per_question"),
        ),
        copy_rows("outoffold"),
        copy_rows("doubt", "final", "raised_at", "dismissed_by_id"),
        migrations.DeleteModel("OutOfFold"),
        migrations.DeleteModel("Doubt"),
        migrations.RenameModel("NewOutOfFold", "OutOfFold"),
        migrations.RenameModel("NewDoubt", "Doubt"),
    ]
