from django.db import transaction

from apps.annotation import queries, standing
from apps.annotation.models import Annotation, Rework
from apps.annotation.services.blindness import record_seen
from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects.access import require, roles_of
from apps.projects.models import Project, Role


@transaction.atomic
def send_back(*, actor: User, project: Project, item_id: int, annotation_id: int, comment: str) -> None:
    """Ask an annotator to look again. Agreement keeps their blind answer, and the item waits for the new one."""
    require(actor, project, Role.ADJUDICATOR, Role.MANAGER)
    check_remark(comment, if_empty="Say what the annotator should look at again.")
    [item] = standing.lock(project, [item_id])
    annotation = Annotation.objects.counted().filter(item=item, pk=annotation_id).select_related("annotator").first()
    if annotation is None:
        raise Refused("That answer has changed since this page was loaded. Reload to see it as it is now.")
    annotator = annotation.annotator
    if not annotator.is_active or Role.ANNOTATOR not in roles_of(annotator, project):
        raise Refused("Whoever gave that answer is not an annotator of this project, so it cannot go back to them.")
    if not item.text:
        raise Refused("This item has no text, so there is nothing for the annotator to look at again.")
    if not queries.may_send_back(item):
        raise Refused("An answer cannot be sent back while its item is settled, discarded or in an open round.")
    if waiting := queries.open_rework(annotator, item):
        if (waiting.by, waiting.comment) == (actor, comment):
            return
        raise Refused("That answer has been sent back already.")
    Rework.objects.create(project=project, item=item, annotator=annotator, by=actor, comment=comment)
    record_seen(actor=annotator, project=project, items=[item], discussed=True)
    standing.refresh(project, [item], answers_changed=True)
    audit.record(actor, project, "annotation.sent_back", item_id=item.pk, annotation=annotation.pk)
