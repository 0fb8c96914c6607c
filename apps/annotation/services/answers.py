from django.db import transaction
from django.utils import timezone

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Flag, Lease
from apps.annotation.services.leases import locked_lease
from apps.corpus import answers
from apps.corpus.models import OPEN
from apps.formats.records import Answer
from apps.projects import audit
from apps.projects.errors import Refused, check_remark
from apps.projects.labels import LabelSet
from apps.projects.models import Project, User


@transaction.atomic
def submit(*, actor: User, project: Project, item_id: int, answer: Answer, based_on: int = 0) -> Annotation:
    """Save an answer. `based_on` is the revision that was on screen, and 0 for a first answer."""
    lease = locked_lease(actor, project, item_id)
    item = lease.item
    answer = answers.clean(answer, text=item.text, labels=LabelSet(project, for_new_work=True))
    previous = queries.own_annotation(actor, item)
    lease.draft, lease.submissions = None, lease.submissions + 1
    lease.save(update_fields=["draft", "submissions"])
    if previous:
        if previous.answer == answer:
            return previous
        if previous.revision != based_on:
            raise Refused("You have answered this item since this page was loaded. Reload, and go back to change it.")
        if reason := queries.why_frozen(actor, item):
            raise Refused(reason)
        Annotation.objects.filter(pk=previous.pk).update(is_current=False, is_blind=False)
    annotation = Annotation.objects.create(
        project=project,
        item=item,
        annotator=actor,
        revision=previous.revision + 1 if previous else 1,
        is_late=previous.is_late if previous else not _still_wanted(lease),
        answer=answer,
        prelabel=lease.prelabel,
        at=timezone.now(),
    )
    lease.state = Lease.State.ANSWERED
    lease.save(update_fields=["state"])
    standing.refresh(project, [item], answers_changed=not annotation.is_late)
    audit.record(actor, project, "annotation.saved", item_id=item.pk, annotation=annotation.pk)
    return annotation


def _still_wanted(lease: Lease) -> bool:
    if lease.state == Lease.State.HELD:
        return lease.item.state in OPEN
    return lease.item.turn is not None and not queries.has_seen(lease.annotator, lease.item)


@transaction.atomic
def flag(*, actor: User, project: Project, item_id: int, text: str) -> None:
    """Put the item before an adjudicator. The annotator can still answer or skip it."""
    item = locked_lease(actor, project, item_id).item
    check_remark(text, if_empty="Say what the adjudicator should look at.")
    if not Flag.objects.filter(item=item, author=actor, text=text, is_open=True).exists():
        Flag.objects.create(project=project, item=item, author=actor, text=text)
        standing.refresh(project, [item], answers_changed=True)
        audit.record(actor, project, "item.flagged", item_id=item.pk)
