"""Key predictions by item, question and tagger, and give each version its question.

A pre-label's id was its item's, and stays so, since the record of a merge names rows by id. Former predictions had ids
of their own. Those are shifted below zero, in their order, so that no id is in both tables.
"""

from typing import Any

from django.core.management.color import no_style
from django.db import migrations, models
from django.db.models import OuterRef, Subquery

TABLES = ("prediction", "formerprediction")
SHIFT = "(SELECT MAX(id) + 1 FROM old_formerprediction)"
COLUMNS = "id, item_id, question_id, version_id, tagger, number, answer, score, position, import_number, is_prelabel"
QUESTION = "JOIN corpus_item i ON i.id = item_id JOIN questions_question q ON q.project_id = i.project_id"
FORMER = f"""
    p.id - {SHIFT}, item_id, q.id, version_id, tagger, number, answer, score,
    CASE WHEN version_id IS NULL THEN 1 + ROW_NUMBER() OVER (PARTITION BY item_id, tagger, hidden_by ORDER BY p.id)
    ELSE 0 END, layer"""
STANDS = "version_id IS NULL AND hidden_by IS NULL"
COPY_BACK = [
    f"""INSERT INTO taggers_prediction ({COLUMNS}, matches, cache_key)
    SELECT item_id, item_id, q.id, version_id, tagger, number, answer, score,
    CASE WHEN version_id IS NULL THEN 1 ELSE 0 END, layer, TRUE, matches, stamp FROM old_prediction {QUESTION}""",
    f"""INSERT INTO taggers_prediction ({COLUMNS}, matches, cache_key)
    SELECT {FORMER}, FALSE, '[]', '' FROM old_formerprediction p {QUESTION} WHERE {STANDS}""",
    f"""INSERT INTO taggers_formerprediction ({COLUMNS}, replaced_by)
    SELECT {FORMER}, set_aside_at IS NOT NULL, hidden_by FROM old_formerprediction p {QUESTION} WHERE NOT ({STANDS})""",
]
# The row that a pre-label was moved to after a merge had changed it.
MOVED_TO = f"""
    SELECT MIN(p.id) - {SHIFT} FROM old_formerprediction p JOIN workspace_relabelling m ON p.set_aside_at > m.at
    WHERE m.id = workspace_original.merge_id AND p.item_id = workspace_original.item_id
    AND COALESCE(CAST(p.version_id AS TEXT), 'None') = workspace_original.stamp
    AND NOT EXISTS (
        SELECT 1 FROM workspace_original o
        WHERE o.merge_id = m.id AND o.place = 'formerprediction.answer' AND o."row" = p.id
    )"""
FOLLOW_MERGES = [
    "CREATE INDEX old_formerprediction_id ON old_formerprediction (id)",
    "CREATE INDEX old_formerprediction_item ON old_formerprediction (item_id)",
    f"""UPDATE workspace_original SET "row" = ({MOVED_TO})
    WHERE place = 'prediction.answer' AND ({MOVED_TO}) IS NOT NULL""",
    f"""UPDATE workspace_original SET place = 'prediction.answer', "row" = "row" - {SHIFT}, stamp = COALESCE(
        (SELECT CAST(version_id AS TEXT) FROM old_formerprediction p WHERE p.id = workspace_original."row"), 'None'
    ) WHERE place = 'formerprediction.answer'
    AND EXISTS (SELECT 1 FROM old_formerprediction p WHERE p.id = workspace_original."row")""",
]


def link_versions(apps: Any, schema_editor: Any) -> None:
    questions = apps.get_model("questions", "Question").objects.filter(project=OuterRef("project"))
    apps.get_model("taggers", "Version").objects.update(question=Subquery(questions.values("pk")))
    # PostgreSQL alters no table whose checks are waiting for the commit.
    schema_editor.connection.check_constraints(table_names=["taggers_version"])


def reset_sequence(apps: Any, schema_editor: Any) -> None:
    for sql in schema_editor.connection.ops.sequence_reset_sql(no_style(), [apps.get_model("taggers", "Prediction")]):
        schema_editor.execute(sql)


def link(to: str, **options: Any) -> Any:
    return models.ForeignKey(to, models.CASCADE, related_name="+", **options)


def shared_fields() -> list[tuple[str, Any]]:
    return [
        ("question", link("questions.question", db_index=False)),
        ("version", link("taggers.version", null=True)),
        ("tagger", models.CharField(max_length=200)),
        ("number", models.IntegerField(null=True)),
        ("answer", models.JSONField()),
        ("score", models.FloatField(null=True)),
        ("position", models.PositiveIntegerField(default=1)),
        ("import_number", models.PositiveIntegerField(default=0)),
        ("is_prelabel", models.BooleanField(default=True)),
    ]


class Migration(migrations.Migration):
    dependencies = [("taggers", "0005_telling_windows"), ("questions", "0003_questions"), ("labels", "0001_initial")]

    operations = [
        # Neither database can change a primary key in place more quickly than it copies the rows out and back.
        migrations.RunSQL([f"CREATE TABLE old_{name} AS SELECT * FROM taggers_{name}" for name in TABLES]),
        migrations.DeleteModel("Prediction"),
        migrations.DeleteModel("FormerPrediction"),
        migrations.AddField("version", "question", link("questions.question", null=True)),
        migrations.RunPython(link_versions),
        migrations.AlterField("version", "question", link("questions.question")),
        migrations.RemoveConstraint("version", "one_active_version"),
        migrations.AddConstraint(
            "version",
            models.UniqueConstraint(fields=["question"], condition=models.Q(is_active=True), name="one_active_version"),
        ),
        migrations.CreateModel(
            "Prediction",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                *shared_fields(),
                ("item", models.ForeignKey("corpus.item", models.CASCADE, related_name="predictions", db_index=False)),
                ("matches", models.JSONField(default=list)),
                ("cache_key", models.CharField(max_length=12, default="")),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=["item", "question", "tagger", "position"], name="one_prediction_per_tagger"
                    ),
                    models.UniqueConstraint(
                        fields=["item", "question"], condition=models.Q(is_prelabel=True), name="one_prelabel"
                    ),
                    models.CheckConstraint(
                        condition=models.Q(version=None, position__gt=0) | models.Q(version__isnull=False, position=0),
                        name="only_imported_predictions_have_a_position",
                    ),
                ]
            },
        ),
        migrations.CreateModel(
            "FormerPrediction",
            fields=[
                *shared_fields(),
                ("id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("item", link("corpus.item", db_index=False)),
                ("replaced_by", models.PositiveIntegerField(null=True)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=["item", "version"], name="one_former_prediction_per_version")
                ]
            },
        ),
        migrations.RunSQL([*COPY_BACK, *FOLLOW_MERGES, *(f"DROP TABLE old_{name}" for name in TABLES)]),
        migrations.RunPython(reset_sequence),
    ]
