from django.db import migrations, models

LAYOUTS = [
    ("auto", "Told from each item"),
    ("turns", "A conversation, whose last turn is judged"),
    ("candidates", "Candidates side by side, under their prompt"),
    ("sections", "Sections, all judged together"),
]
MARKDOWN = [("candidates", "Only where candidates are compared"), ("always", "In every item"), ("never", "Never")]


class Migration(migrations.Migration):
    dependencies = [("projects", "0012_retest_percent")]
    operations = [
        migrations.AddField(
            "project", "parts_layout", models.CharField(max_length=20, choices=LAYOUTS, default="auto")
        ),
        migrations.AddField(
            "project", "markdown", models.CharField(max_length=20, choices=MARKDOWN, default="candidates")
        ),
    ]
