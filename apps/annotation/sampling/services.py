from collections.abc import Collection

from django.db import transaction

from apps.annotation import unassisted
from apps.annotation.models import SampledItem
from apps.annotation.sampling.order import random_order
from apps.audit import services as audit
from apps.core.db.prepared import Prepared
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import OPEN, Item
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role

FEWEST = 30  # below this, a run of read items at the start of the order is chance, and its interval means little
MOST = 10_000  # which gives a rate to within a point either way
_is_served = Prepared(lambda pk: Project.objects.filter(pk=pk).exclude(sample_key="").values_list("pk"))


def ask(*, actor: User, project: Project, size: int) -> None:
    """Serve the first `size` items of the random order before others, with no pre-label, for the question in focus.

    It replaces the sample that was being served. Whatever was read for that one still counts.
    """
    require(actor, project, Role.MANAGER)
    question = project.question
    if question.is_retired:
        raise Refused(f"The question “{question.key}” has been retired, so nobody would be asked it.")
    if size > MOST:
        raise Refused(f"A sample has at most {MOST:,} items, not {size:,}.")
    # Worked out before the transaction, which would hold up every annotator meanwhile.
    order = random_order(project)
    if size > len(order):
        raise Refused(f"The project has only {counted(len(order), 'item')}, so a sample cannot have {size:,}.")
    if size < (fewest := max(1, min(FEWEST, len(order)))):
        raise Refused(f"A sample needs at least {counted(fewest, 'item')}, not {size:,}.")
    positions = {pk: position for position, pk in order[:size]}
    labelled = unassisted.labelled_among(question, list(positions))
    with transaction.atomic():
        Project.objects.select_for_update(no_key=True).get(pk=project.pk)
        SampledItem.objects.filter(project=project).delete()
        for some in unassisted.in_batches(list(positions)):
            SampledItem.objects.bulk_create(
                SampledItem(
                    item_id=pk, project=project, position=positions[pk], is_waiting=state in OPEN or pk not in labelled
                )
                for pk, state in Item.objects.filter(pk__in=some).values_list("pk", "state")
            )
        project.sample_size, project.sample_end, project.sample_key = size, order[size - 1][0] + 1, question.key
        project.save(update_fields=["sample_size", "sample_end", "sample_key"])
        since = Item.objects.filter(project=project, pk__gt=max(pk for _, pk in order))
        take_in(project, list(since.values_list("pk", flat=True)))
        audit.record(actor, project, "sample.asked", items=size, question=question.key)


@transaction.atomic
def stop(*, actor: User, project: Project) -> bool:
    """Items are served as before. What has been read still counts. Returns whether a sample was being served."""
    require(actor, project, Role.MANAGER)
    was_served = bool(Project.objects.filter(pk=project.pk).exclude(sample_key="").update(sample_key=""))
    project.sample_key = ""
    if was_served:
        SampledItem.objects.filter(project=project).delete()
        audit.record(actor, project, "sample.stopped")
    return was_served


def take_in(project: Project, new_ids: Collection[int]) -> None:
    """Give new items their places in the sample, which keeps its size. Call inside the transaction that added them."""
    if not (new_ids and _is_served(project.pk)):
        return
    stored = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    if not stored.sample_key:
        return
    for some in unassisted.in_batches(list(new_ids)):
        keys = Item.objects.filter(pk__in=some).values_list("pk", "key")
        new = (SampledItem(item_id=pk, project=project, position=project.sample_position(key)) for pk, key in keys)
        SampledItem.objects.bulk_create(each for each in new if each.position < stored.sample_end)
    rows = SampledItem.objects.filter(project=project)
    if first_over := rows.order_by("position")[stored.sample_size :].first():
        rows.filter(position__gte=first_over.position).delete()
        project.sample_end = first_over.position
        project.save(update_fields=["sample_end"])
