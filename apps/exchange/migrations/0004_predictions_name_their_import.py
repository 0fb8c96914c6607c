"""An item's imports of predictions were counted from 0. Each prediction gets the number of its import's job instead."""

from collections import defaultdict
from typing import Any

from django.db import migrations
from django.db.models import Case, Max, When

_ITEMS_AT_ONCE = 900


def name_the_imports(apps: Any, schema_editor: Any) -> None:
    current, former = (apps.get_model("taggers", name).objects for name in ("Prediction", "FormerPrediction"))
    jobs = defaultdict[int, list[int]](list)  # by item, the latest first
    chunks = apps.get_model("exchange", "ImportedChunk").objects.filter(is_undone=False).order_by("-pk")
    for job, ranges in chunks.values_list("job", "given_prediction").iterator():
        for item in (pk for first, last in ranges for pk in range(first, last + 1)):
            jobs[item].append(job)
    ids = sorted(jobs)
    for start in range(0, len(ids), _ITEMS_AT_ONCE):
        imported = current.filter(item__in=ids[start : start + _ITEMS_AT_ONCE], position__gt=0)
        alike = defaultdict[tuple[int, tuple[int, ...]], list[int]](list)
        for item, latest in imported.values_list("item").annotate(Max("import_number")):
            alike[latest, tuple(jobs[item])].append(item)
        for (latest, own), items in alike.items():
            numbers = {latest - back: job for back, job in enumerate(own)}
            for rows, columns in ((current, ["import_number"]), (former, ["import_number", "replaced_by"])):
                renumbered = {
                    name: Case(*(When(**{name: old}, then=job) for old, job in numbers.items()), default=0)
                    for name in columns
                }
                rows.filter(item__in=items, position__gt=0).update(**renumbered)


class Migration(migrations.Migration):
    dependencies = [("exchange", "0003_parts_and_questions"), ("taggers", "0008_taggers_side_by_side")]

    operations = [migrations.RunPython(name_the_imports)]
