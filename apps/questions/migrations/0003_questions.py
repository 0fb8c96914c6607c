"""Give each project the question that its task implied. Its key is the one that stored answers already have."""

from typing import Any

from django.db import migrations, models

from apps.core.db.creating import CreatesTables

ASKED = {
    "address": ("label", "Is the highlighted person spoken to, or spoken about?"),
    "rhetoric": ("label", "Does the author make a trans-exclusionary argument?"),
    "classify": ("label", "Which label fits?"),
    "multilabel": ("labels", "Which labels fit?"),
    "spans": ("spans", "Mark each name with its type."),
}


def ask(apps: Any, schema_editor: Any) -> None:
    Question, Label = (apps.get_model("questions", name) for name in ("Question", "Label"))
    for project in apps.get_model("projects", "Project").objects.filter(task__in=ASKED).order_by("pk"):
        key, prompt = ASKED[project.task]
        question = Question.objects.create(project=project, key=key, kind_name=key, prompt=prompt, scale=project.scale)
        Label.objects.filter(project=project).update(question=question)
    # `project create --task review --labels` stored labels that nothing could use.
    Label.objects.filter(question=None).delete()
    # PostgreSQL alters no table whose checks are waiting for the commit.
    schema_editor.connection.check_constraints(table_names=[Label._meta.db_table])


class Migration(CreatesTables):
    dependencies = [("questions", "0002_placed_labels"), ("quality", "0003_unconfirmed_orders")]
    operations = [
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("project", models.ForeignKey("projects.project", models.CASCADE, related_name="+", db_index=False)),
                ("key", models.CharField(max_length=40)),
                ("kind_name", models.CharField(max_length=40)),
                ("prompt", models.CharField(max_length=300)),
                (
                    "scale",
                    models.CharField(
                        max_length=20,
                        default="nominal",
                        choices=[
                            ("nominal", "Nominal: the labels have no order"),
                            ("ordinal", "Ordinal: the labels are in order"),
                            ("interval", "Interval: the labels are numbers"),
                        ],
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(fields=("project", "key"), name="one_question_per_key"),
                    models.CheckConstraint(
                        condition=~models.Q(
                            key__in=(
                                "tagger",
                                "score",
                                "version",
                                "decided",
                                "source",
                                "set_apart",
                                "gold",
                                "annotator",
                                "at",
                                "prelabel",
                                "late",
                                "purpose",
                                "guidelines",
                                "seconds",
                                "blind",
                                "sent_back",
                            )
                        ),
                        name="question_key_is_not_reserved",
                    ),
                ],
            },
        ),
        migrations.AddField(
            "label",
            "question",
            models.ForeignKey("questions.question", models.CASCADE, related_name="+", db_index=False, null=True),
        ),
        migrations.RunPython(ask),
        migrations.RemoveConstraint("label", "one_label_per_name"),
        migrations.RemoveField("label", "project"),
        migrations.AlterField(
            "label",
            "question",
            models.ForeignKey("questions.question", models.CASCADE, related_name="+", db_index=False),
        ),
        migrations.AddConstraint(
            "label", models.UniqueConstraint(fields=("question", "name"), name="one_label_per_name")
        ),
    ]
