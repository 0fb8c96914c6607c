from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.adjudication import disputes, examples, queries, wording
from apps.adjudication.agreed import Groundwork
from apps.adjudication.models import Comment, Ruling, RulingDraft
from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Rework
from apps.annotation.services.blindness import record_seen
from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.people.models import User
from apps.projects.access import require, roles_of
from apps.projects.models import Project, Role
from apps.questions import answers
from apps.questions.label_set import LabelSet
from apps.repeats.attempts import NO_ATTEMPT, Attempt

Outcome = Ruling.Outcome


@transaction.atomic
def rule(
    *,
    actor: User,
    project: Project,
    item_id: int,
    revision: int,
    outcome: str,
    answer: Answer | None = None,
    reason: str = "",
    note: str = "",
    as_example: bool | None = None,
    attempt: Attempt = NO_ATTEMPT,
) -> Ruling:
    """Settle, discard or reopen an item, or dismiss its flags. `revision` is the item's as it was on screen.

    A resend after a lost reply (see `Attempt`) may revise what the first try ruled. If `as_example` is None, the item
    stays an example in the guidelines if it is one. With several questions, `answer` needs only those that are open.
    """
    require(actor, project, Role.ADJUDICATOR, *([Role.MANAGER] if outcome == Outcome.REOPENED else []))
    if outcome not in Outcome.values or reason not in ("", *Ruling.Reason.values):
        raise Refused("Choose an outcome and a reason from those offered.")
    [item] = standing.lock(project, [item_id])
    replaced = Final.objects.filter(item=item).values_list("answer", flat=True).first()
    answer = _cleaned(project, item, answer or {}, replaced) if outcome == Outcome.SETTLED else None
    before = queries.decisions().filter(item=item).last()
    if as_example is None:
        as_example = examples.is_example(project, item, before)
    as_example &= outcome == Outcome.SETTLED and bool(item.text)
    if item.revision != revision:
        last = queries.ruling_since(item, revision)
        asked = (actor, outcome, answer, reason, note, as_example)
        if last and (last.by, last.outcome, last.answer, last.reason, last.note, last.as_example) == asked:
            if attempt.follows(last.attempt):
                Ruling.objects.filter(pk=last.pk).update(attempt=str(attempt))
            return last
        if not (last and _may_revise(last, actor, attempt) and last.revision == item.revision):
            raise _conflict(actor, project, item, revision)
    if outcome == Outcome.REOPENED:
        # The item may go back to the annotators, and whoever reopens it has seen its final.
        record_seen(actor=actor, project=project, items=[item], discussed=True)
    _apply(project, item, outcome, answer)
    if outcome != Outcome.REOPENED:
        Flag.objects.filter(item=item, is_open=True).update(is_open=False)
    # An example cannot be gold: annotators can read its answer in the guidelines.
    item.is_gold &= not as_example
    standing.refresh(project, [item], answers_changed=True)
    ruling = Ruling.objects.create(
        item=item,
        revision=item.revision,
        by=actor,
        outcome=outcome,
        answer=answer,
        replaced=replaced,
        reason=reason,
        note=note,
        as_example=as_example,
        attempt=str(attempt),
    )
    audit.record(actor, project, f"item.{outcome}", item_id=item.pk, ruling=ruling.pk, as_example=as_example)
    if outcome != Outcome.RETURNED:
        RulingDraft.objects.filter(item=item).delete()
        examples.update_for_ruling(project, ruling, before)
    return ruling


def _cleaned(project: Project, item: Item, answer: Answer, final: Answer | None) -> Answer:
    if not project.has_several_questions:
        return answers.clean_submitted(answer, item, project, replaces=final)
    readings = disputes.readings_of(project, [item.pk])[item.pk].answers
    return Groundwork(project, item, readings, final and answers.current(final, project)).completed(answer)


def _may_revise(ruling: Ruling, actor: User, attempt: Attempt) -> bool:
    return ruling.by == actor and attempt.follows(ruling.attempt)


def _conflict(actor: User, project: Project, item: Item, revision: int) -> Refused:
    what = wording.describe_change(project, item, revision, actor)
    return Refused(f"Since this page was loaded, {what} That stands: reload to see it.")


def _apply(project: Project, item: Item, outcome: str, answer: Answer | None) -> None:
    if outcome == Outcome.RETURNED:
        if not Flag.objects.filter(item=item, is_open=True).exists():
            raise Refused(f"This item has no open flag. {wording.describe_state(project, item)}")
        return
    if outcome == Outcome.REOPENED and item.state not in (Item.State.FINAL, Item.State.DISCARDED):
        raise Refused(f"Only a final or discarded item can be reopened. {wording.describe_state(project, item)}")
    Final.objects.filter(item=item).delete()
    Rework.objects.filter(item=item, is_open=True).update(is_open=False)
    item.state = Item.State.DISCARDED if outcome == Outcome.DISCARDED else Item.State.NEW
    # With no annotations there is nothing to adjudicate, and the item goes to the annotators.
    item.reopened = outcome == Outcome.REOPENED and Annotation.objects.counted().filter(item=item).exists()
    if outcome == Outcome.SETTLED:
        Final.objects.create(item_id=item.pk, project=project, answer=answer, source=Final.Source.ADJUDICATED)


@transaction.atomic
def keep_draft(
    *,
    actor: User,
    project: Project,
    item_id: int,
    revision: int,
    attempt: Attempt,
    answer: Answer | None,
    decided: Sequence[str],
    reason: str,
    note: str,
    as_example: bool | None,
) -> None:
    """Like an annotator's draft, it decides nothing and stays out of the audit log."""
    require(actor, project, Role.ADJUDICATOR)
    [item] = standing.lock(project, [item_id])
    if last := queries.decisions().filter(item=item, revision__gt=revision).last():
        if not _may_revise(last, actor, attempt):
            raise _conflict(actor, project, item, revision)
        revision = last.revision
    fields = {
        "revision": revision,
        "answer": {
            each.key: each.kind.clean_draft(answer[each.key], item.text, LabelSet(each))
            for each in project.question_list
            if answer and each.key in answer
        }
        or None,
        "decided": sorted(set(decided)),
        "reason": reason,
        "note": note,
        "as_example": bool(as_example),
    }
    RulingDraft.objects.update_or_create(item=item, by=actor, defaults=fields)


def drop_draft(*, actor: User, item: Item) -> None:
    RulingDraft.objects.filter(item=item, by=actor).delete()


@transaction.atomic
def comment(*, actor: User, project: Project, item: Item, text: str) -> None:
    """An adjudicator or a manager starts a discussion; those who annotated or flagged the item can reply."""
    if not queries.may_discuss(actor, roles_of(actor, project), item):
        raise PermissionDenied("Only those who annotated or flagged this item can join its discussion.")
    check_remark(text, if_empty="The comment is empty.")
    last = Comment.objects.filter(item=item).order_by("pk").last()
    if not (last and (last.author_id, last.text) == (actor.pk, text)):
        Comment.objects.create(item=item, author=actor, text=text)
        audit.record(actor, project, "comment.added", item_id=item.pk)
