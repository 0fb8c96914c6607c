from django.db.models import Exists, OuterRef

from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Lease, Retest, Rework, Trait
from apps.corpus.models import OPEN
from apps.people.models import User
from apps.projects.models import Project
from apps.projects.names import ON_CLAIM, WORK, Work

_BATCH = 500

WORK.add(Work(Annotation, "annotator", "project"))
WORK.add(Work(Retest, "annotator", "project"))
WORK.add(Work(Flag, "author", "project"))
WORK.add(Work(Rework, "annotator", "project"))
WORK.add(Work(Rework, "by", "project"))
WORK.add(Work(Trait, "rater", "project"))


@ON_CLAIM.add
def mark_items_answered(project: Project, user: User) -> None:
    """The person has answered these items under another name, and must not be served them again."""
    own = Annotation.objects.filter(project=project, annotator=user, is_current=True)
    leases = Lease.objects.filter(Exists(own.filter(item=OuterRef("item"))), project=project, annotator=user)
    leases.exclude(state=Lease.State.ANSWERED).update(state=Lease.State.ANSWERED)
    ids = sorted(own.filter(item__state__in=OPEN).values_list("item", flat=True))
    for start in range(0, len(ids), _BATCH):
        standing.refresh(project, standing.lock(project, ids[start : start + _BATCH]))
