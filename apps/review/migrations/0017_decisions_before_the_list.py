"""Nobody knows whether earlier decisions were applied or told. They are marked so, and are neither due nor done."""

from collections.abc import Iterable
from typing import Any

from django.db import migrations
from django.utils import timezone


def mark_unknown(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("review", name).objects.using(schema_editor.connection.alias)

    def create(name: str, fields: Iterable[dict[str, Any]]) -> None:
        rows(name).bulk_create([rows(name).model(**each) for each in fields], batch_size=500)

    def applied(project: int, outcome: str, **rest: Any) -> dict[str, Any]:
        return {"project_id": project, "name": outcome.title(), "action": outcome, "source": "unknown", **rest}

    today = timezone.localdate()
    in_force = rows("Decision").filter(status="standing", lapses_on__gt=today).order_by("pk")
    listed = in_force.filter(outcome__in=["mute", "block"]).values_list("case__project", "outcome", "case")
    create("Applied", (applied(project, outcome, case_id=case) for project, outcome, case in listed))
    erased = rows("ErasedMeasure").filter(ends_on__gt=today)
    create("Applied", (applied(e.project_id, e.outcome, digests=e.digests, ends_on=e.ends_on) for e in erased))
    create("Told", ({"decision_id": pk, "about": "decision"} for pk in in_force.values_list("pk", flat=True)))
    heard = rows("Appeal").exclude(result="").values_list("decision", "pk")
    create("Told", ({"decision_id": decision, "about": "appeal", "appeal_id": pk} for decision, pk in heard))


class Migration(migrations.Migration):
    dependencies = [("review", "0016_follow_through")]

    operations = [migrations.RunPython(mark_unknown, migrations.RunPython.noop)]
