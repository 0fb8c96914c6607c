"""A calibration round used to make finals of items that one person had read, where more readings were asked."""

import hashlib
from typing import Any

from django.db import migrations
from django.db.models import F, Q

STARTED = 1


def readings_wanted(project: Any, key: str, settings: dict[str, Any]) -> int:
    digest = hashlib.blake2b(f"{project.seed}/overlap/{key}".encode(), digest_size=8).digest()
    return int(settings["readings"]) if int.from_bytes(digest) % 100 < settings["overlap_percent"] else 1


def settings_since(apps: Any, round: Any) -> list[dict[str, Any]]:
    """Each setting of the readings from the round's end to today. Empty where the log does not tell the first."""
    events = apps.get_model("audit.Event").objects.filter(project=round.project, action="project.changed")
    changes, end = events.order_by("at", "pk"), round.ended_at or round.started_at
    later = [event.data for event in changes.filter(at__gt=end)]
    if not later:
        return [vars(round.project)]
    first = changes.filter(at__lte=end).last()
    return [first.data, *later] if first else []


def follows_its_one_reading(apps: Any, item: int) -> bool:
    """So that nothing is lost with the final. One that a file brought, or that someone ruled on, may say more."""
    answers = apps.get_model("annotation.Annotation").objects.filter(item=item, is_current=True, is_late=False)
    final = apps.get_model("corpus.Final").objects.get(pk=item)
    is_ruled = apps.get_model("adjudication.Ruling").objects.filter(item=item).exists()
    return not is_ruled and list(answers.exclude(purpose="gold").values_list("answer", flat=True)) == [final.answer]


def record_withdrawal(apps: Any, round: Any, item: int) -> None:
    defaults = {"username": "(command line)", "is_active": False, "password": "!"}
    actor, _ = apps.get_model("people.User").objects.get_or_create(kind="system", defaults=defaults)
    apps.get_model("audit.Event").objects.create(
        project=round.project, actor=actor, action="final.withdrawn", item_id=item, data={"round": round.number}
    )


def ask_for_the_missing_readings(apps: Any, schema_editor: Any) -> None:
    """Only where someone can still read the item blind. Otherwise it would lose its final and never get another."""
    Annotation, Exposure, Lease, Round = (
        apps.get_model("annotation", name) for name in ("Annotation", "Exposure", "Lease", "Round")
    )
    Final, Item, Member = (apps.get_model(name) for name in ("corpus.Final", "corpus.Item", "projects.Member"))
    # An imported round has no start, and its finals are the file's.
    for round in Round.objects.filter(is_open=False, started_at__isnull=False).select_related("project"):
        project, settings = round.project, settings_since(apps, round)
        members = Member.objects.filter(project=project, user__is_active=True)
        annotators = set(members.filter(role="annotator").values_list("user", flat=True))
        # They could look a final up without that being recorded.
        staff = members.filter(Q(role__in=["manager", "adjudicator"]) | Q(user__is_superuser=True))
        may_know = annotators.intersection(staff.values_list("user", flat=True))
        items = Item.objects.filter(project=project, round=round.number, is_gold=False, final__source="single")
        for pk, key in list(items.values_list("pk", "key")):
            # Where one reading was asked at any time since, the final was rightly made.
            wanted = min((readings_wanted(project, key, each) for each in settings), default=1)
            if wanted < 2 or not follows_its_one_reading(apps, pk):
                continue
            closed_to = {
                *may_know,
                *Annotation.objects.filter(item=pk).values_list("annotator", flat=True),
                *Exposure.objects.filter(item=pk).values_list("user", flat=True),
            }
            if annotators <= closed_to:
                continue
            closed_to.update(Lease.objects.filter(item=pk).exclude(state="lapsed").values_list("annotator", flat=True))
            Exposure.objects.bulk_create(
                (Exposure(item_id=pk, user_id=user) for user in may_know), ignore_conflicts=True
            )
            Final.objects.filter(pk=pk).delete()
            record_withdrawal(apps, round, pk)
            Item.objects.filter(pk=pk).update(
                state="partial",
                turn=STARTED,
                closed_to=f",{','.join(map(str, sorted(closed_to)))},",
                revision=F("revision") + 1,
            )


class Migration(migrations.Migration):
    dependencies = [
        ("quality", "0001_doubts"),
        ("audit", "0001_initial"),
        ("people", "0002_confirmed_addresses"),
        ("adjudication", "0001_initial"),
        ("annotation", "0001_squashed"),
        ("corpus", "0001_squashed"),
        ("projects", "0009_archives_claims_and_confirmations"),
    ]
    operations = [migrations.RunPython(ask_for_the_missing_readings, migrations.RunPython.noop)]
