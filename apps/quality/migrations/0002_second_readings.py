"""A calibration round used to make finals of items that one person had read, where more readings were asked."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import F, Q

STARTED = 1


def readings_wanted(project: Any, key: str) -> int:
    digest = hashlib.blake2b(f"{project.seed}/overlap/{key}".encode(), digest_size=8).digest()
    return project.readings if int.from_bytes(digest) % 100 < project.overlap_percent else 1


def ask_for_the_missing_readings(apps: Any, schema_editor: Any) -> None:
    """Only where someone can still read the item blind. Otherwise it would lose its final and never get another."""
    Annotation, Exposure, Lease, Round = (
        apps.get_model("annotation", name) for name in ("Annotation", "Exposure", "Lease", "Round")
    )
    Final, Item, Member = (apps.get_model(name) for name in ("corpus.Final", "corpus.Item", "projects.Member"))
    # An imported round has no start, and its finals are the file's.
    for round in Round.objects.filter(is_open=False, started_at__isnull=False).select_related("project"):
        project = round.project
        members = Member.objects.filter(project=project, user__is_active=True)
        annotators = set(members.filter(role="annotator").values_list("user", flat=True))
        # They could look a final up without that being recorded.
        staff = members.filter(Q(role__in=["manager", "adjudicator"]) | Q(user__is_superuser=True))
        may_know = annotators.intersection(staff.values_list("user", flat=True))
        items = Item.objects.filter(project=project, round=round.number, is_gold=False, final__source="single")
        for pk, key in list(items.values_list("pk", "key")):
            closed_to = {
                *may_know,
                *Annotation.objects.filter(item=pk).values_list("annotator", flat=True),
                *Exposure.objects.filter(item=pk).values_list("user", flat=True),
            }
            if readings_wanted(project, key) < 2 or annotators <= closed_to:
                continue
            closed_to.update(Lease.objects.filter(item=pk).exclude(state="lapsed").values_list("annotator", flat=True))
            Exposure.objects.bulk_create(
                (Exposure(item_id=pk, user_id=user) for user in may_know), ignore_conflicts=True
            )
            Final.objects.filter(pk=pk).delete()
            Item.objects.filter(pk=pk).update(
                state="partial",
                turn=STARTED,
                closed_to=f",{','.join(map(str, sorted(closed_to)))},",
                revision=F("revision") + 1,
            )


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0001_doubts"),
        ("annotation", "0004_holding_ahead"),
        ("corpus", "0003_final_indexes"),
        ("projects", "0009_archives_claims_and_confirmations"),
    ]
    operations = [migrations.RunPython(ask_for_the_missing_readings, migrations.RunPython.noop)]
