from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0001_initial"),
        ("projects", "0004_revisions_and_serving"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="item",
            name="item_to_serve",
        ),
        migrations.AddField(
            model_name="item",
            name="in_open_round",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="is_gold",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="item",
            name="rank",
            field=models.PositiveSmallIntegerField(default=10000),
        ),
        migrations.AddField(
            model_name="item",
            name="round",
            field=models.PositiveSmallIntegerField(null=True),
        ),
        migrations.AlterField(
            model_name="item",
            name="state",
            field=models.CharField(
                choices=[
                    ("new", "Not labelled"),
                    ("partial", "Needs another reading"),
                    ("dispute", "In dispute"),
                    ("sent-back", "Sent back"),
                    ("final", "Final"),
                    ("discarded", "Discarded"),
                ],
                default="new",
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="turn",
            field=models.PositiveSmallIntegerField(
                choices=[(0, "Calibration"), (1, "Started"), (2, "Unread")], default=2, null=True
            ),
        ),
        migrations.RunSQL("UPDATE corpus_item SET turn = turn + 1 WHERE turn IS NOT NULL", migrations.RunSQL.noop),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("turn__isnull", False)),
                fields=["project", "turn", "closed_to", "rank", "id"],
                name="item_to_serve",
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("round__isnull", False)), fields=["project", "round"], name="item_by_round"
            ),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(condition=models.Q(("is_gold", True)), fields=["project", "id"], name="gold_items"),
        ),
        migrations.AddConstraint(
            model_name="item",
            constraint=models.CheckConstraint(
                condition=models.Q(("is_gold", False), ("state", "final"), _connector="OR"), name="gold_is_final"
            ),
        ),
    ]
