from typing import Any

from apps.annotation import standing
from apps.annotation.models import Annotation, Lease, Quota, Rework, Trait
from apps.annotation.services.leases import lapse
from apps.people.models import User
from apps.people.removal.services import ON_REMOVAL, REMOVAL_CONTEXT, PersonRemoval
from apps.projects.models import Project


@ON_REMOVAL.add
def release_items(removal: PersonRemoval) -> None:
    user = removal.user
    leases = Lease.objects.filter(annotator=user)
    held, sent_back = leases.filter(state=Lease.State.HELD), Rework.objects.filter(annotator=user, is_open=True)
    for project in Project.objects.order_by("pk"):
        lapse(project, list(held.filter(project=project)))
        if item_ids := list(sent_back.filter(project=project).values_list("item", flat=True)):
            items = standing.lock(project, item_ids)
            sent_back.filter(project=project).update(is_open=False)
            standing.refresh(project, items, answers_changed=True)
        leases.filter(project=project, draft__isnull=False).update(draft=None)
    Quota.objects.filter(annotator=user).delete()
    # Cached figures name their annotators. This invalidates them in every process.
    for project in Project.objects.filter(pk__in=Annotation.objects.filter(annotator=user).values("project")):
        project.count_label_change()


@ON_REMOVAL.add
def erase_traits(removal: PersonRemoval) -> None:
    Trait.objects.filter(rater=removal.user).delete()


@REMOVAL_CONTEXT.add
def count_annotations(user: User) -> dict[str, Any]:
    return {"annotations": Annotation.objects.filter(annotator=user, is_current=True).count()}
