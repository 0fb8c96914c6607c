from django.db import transaction
from django.utils import timezone

from apps.annotation import prelabels, queries, standing
from apps.annotation.models import Annotation, Flag, Lease, Purpose, Retest
from apps.annotation.retests import serving as retests
from apps.annotation.sampling import serving as sample
from apps.annotation.services.leases import close_rework, locked_lease
from apps.audit import services as audit
from apps.core.db.prepared import write
from apps.core.errors import Refused, check_remark
from apps.corpus.models import OPEN, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.models import Project
from apps.questions import answers
from apps.repeats.attempts import NO_ATTEMPT, Attempt


class AnsweredSince(Refused):
    """An edit conflict: the annotator has saved another answer since this page or client loaded the item."""

    def __init__(self, annotation: Annotation | Retest, lease: Lease) -> None:
        self.annotation, self.submissions = annotation, lease.submissions
        super().__init__(f"You have answered this item since: send based_on {annotation.revision} to change that.")


@transaction.atomic
def submit(
    *,
    actor: User,
    project: Project,
    item_id: int,
    answer: Answer,
    based_on: int = 0,
    attempt: Attempt = NO_ATTEMPT,
    closes_rework: bool = True,
    shown_order: list[str] | None = None,
) -> Annotation | Retest:
    """Save an answer. `based_on` is the revision that was on screen, and 0 for a first answer.

    A resend after a lost reply (see `Attempt`) may revise what the first try saved. `closes_rework` is False for a page
    that did not show the answer as sent back, since the annotator has then not read the comment. `shown_order` is
    that of the item's candidates, if it is known.
    """
    lease = locked_lease(actor, project, item_id)
    item = lease.item
    if attempt.precedes(lease.attempt):
        raise Refused("What you sent later from this page stands.")
    if lease.is_retest:
        retests.withdraw_if_spoilt(lease, has_answer_on_screen=based_on > 0)
    previous = queries.own_answer(lease)
    replaces, optional = (previous.answer, _added_since(previous, project)) if previous else (None, [])
    optional += [question.key for question in project.question_list if not question.kind.can_be_asked(item.parts)]
    answer = answers.clean_submitted(answer, item, project, replaces=replaces, optional=optional)
    if previous and previous.answer != answer:
        if not lease.is_retest and (reason := queries.why_frozen(actor, item)):
            raise Refused(reason)
        if previous.revision != based_on and not attempt.follows(lease.attempt):
            raise AnsweredSince(previous, lease)
    lease.draft, lease.submissions, lease.attempt = None, lease.submissions + 1, str(attempt)
    write(lease, "draft", "submissions", "attempt")
    if previous and previous.answer == answer:
        if closes_rework:
            close_rework(actor, project, item)
        return previous
    if lease.is_retest or isinstance(previous, Retest):
        return retests.save(project, lease, answer)
    annotation = _revision_of(previous, lease) if previous else _first_answer(project, lease)
    annotation.project, annotation.item, annotation.annotator = project, item, actor
    annotation.answer, annotation.shown_order, annotation.at = answer, shown_order, timezone.now()
    annotation.prelabel = prelabels.as_seen(lease.prelabel, answer, project)
    annotation.guidelines = project.guidelines_revision or None
    write(annotation)
    lease.state = Lease.State.ANSWERED
    write(lease, "state")
    if closes_rework and not annotation.is_blind:
        close_rework(actor, project, item)
    if not lease.is_gold:
        standing.refresh(project, [item], answers_changed=not annotation.is_late)
    if project.sample_key and project.sample_position(item.key) < project.sample_end:
        sample.tick_off(project, item)
    audit.record(actor, project, "annotation.saved", item_id=item.pk, annotation=annotation.pk)
    return annotation


def _added_since(previous: Annotation | Retest, project: Project) -> list[str]:
    """The questions that an answer was never asked. It can be sent again, or corrected, without them."""
    added = {each.key: each.added_at for each in project.question_list if each.key not in previous.answer}
    return [key for key, at in added.items() if at and (previous.at is None or previous.at < at)]


def _first_answer(project: Project, lease: Lease) -> Annotation:
    is_held = lease.state == Lease.State.HELD
    return Annotation(
        purpose=_purpose(project, lease),
        is_late=not (lease.is_gold or _still_wanted(lease)),
        seconds=(timezone.now() - lease.served_at).total_seconds() if is_held else None,
    )


def _revision_of(previous: Annotation, lease: Lease) -> Annotation:
    is_blind = not queries.was_sent_back(lease.annotator, lease.item)
    Annotation.objects.filter(pk=previous.pk).update(is_current=False, is_blind=previous.is_blind and not is_blind)
    return Annotation(
        revision=previous.revision + 1, is_blind=is_blind, is_late=previous.is_late, purpose=previous.purpose
    )


def _purpose(project: Project, lease: Lease) -> Purpose:
    item = lease.item
    if lease.is_gold:
        return Purpose.GOLD
    if item.in_open_round:
        return Purpose.CALIBRATION
    if project.third_reading and item.state == Item.State.PARTIAL:
        read = Annotation.objects.counted().filter(item=item).count()
        return Purpose.THIRD if read >= project.readings_wanted(item.key) else Purpose.READING
    return Purpose.READING


def _still_wanted(lease: Lease) -> bool:
    if lease.state == Lease.State.HELD:
        return lease.item.state in OPEN
    return lease.item.turn is not None and not queries.has_seen(lease.annotator, lease.item)


@transaction.atomic
def flag(*, actor: User, project: Project, item_id: int, text: str) -> None:
    """Ask an adjudicator to look at the item. The annotator can still answer or skip it."""
    item = locked_lease(actor, project, item_id).item
    check_remark(text, if_empty="Say what the adjudicator should look at.")
    if not Flag.objects.filter(item=item, author=actor, text=text, is_open=True).exists():
        Flag.objects.create(project=project, item=item, author=actor, text=text)
        standing.refresh(project, [item], answers_changed=True)
        audit.record(actor, project, "item.flagged", item_id=item.pk)
