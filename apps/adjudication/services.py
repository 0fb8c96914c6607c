from django.core.exceptions import PermissionDenied
from django.db import transaction

from apps.adjudication import queries
from apps.adjudication.models import Comment, Ruling
from apps.annotation import standing
from apps.annotation.models import Annotation, Flag, Rework
from apps.annotation.services.blindness import record_seen
from apps.corpus import answers
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.projects import audit, markdown
from apps.projects.access import require, roles_of
from apps.projects.errors import Refused, check_remark
from apps.projects.labels import LabelSet
from apps.projects.models import Project, Role, User
from apps.projects.services.guidelines import add_example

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
    as_example: bool = False,
) -> None:
    """Settle, discard or reopen an item, or dismiss its flags. `revision` is the item's as it was on screen."""
    require(actor, project, Role.ADJUDICATOR, *([Role.MANAGER] if outcome == Outcome.REOPENED else []))
    if outcome not in Outcome.values or reason not in ("", *Ruling.Reason.values):
        raise Refused("Choose an outcome and a reason from those offered.")
    [item] = standing.lock(project, [item_id])
    labels = LabelSet(project, for_new_work=True)
    answer = answers.clean(answer or {}, text=item.text, labels=labels) if outcome == Outcome.SETTLED else None
    if item.revision != revision:
        last = queries.ruling_since(item, revision)
        asked = (actor, outcome, answer, reason, note)
        if last and (last.by, last.outcome, last.answer, last.reason, last.note) == asked:
            return
        what = f"{last.by} {last.get_outcome_display()}" if last else "its answers changed"
        raise Refused(f"While you had this item open, {what}. Nothing was saved: reload to see it as it is now.")
    replaced = Final.objects.filter(item=item).values_list("answer", flat=True).first()
    if outcome == Outcome.REOPENED:
        # The item may go back to the annotators, and whoever reopens it has seen its final.
        record_seen(actor=actor, project=project, items=[item], discussed=True)
    _apply(project, item, outcome, answer)
    if outcome != Outcome.REOPENED:
        Flag.objects.filter(item=item, is_open=True).update(is_open=False)
    # Annotators can read an example's answer in the guidelines.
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
    )
    audit.record(actor, project, f"item.{outcome}", item_id=item.pk, ruling=ruling.pk, as_example=as_example)
    if as_example and answer is not None:
        add_example(actor=actor, project=project, markdown=_example(project, item, answer, note))


def _apply(project: Project, item: Item, outcome: str, answer: Answer | None) -> None:
    if outcome == Outcome.RETURNED:
        if not Flag.objects.filter(item=item, is_open=True).exists():
            raise Refused("This item has no open flag.")
        return
    if outcome == Outcome.REOPENED and item.state not in (Item.State.FINAL, Item.State.DISCARDED):
        raise Refused("Only a final or discarded item can be reopened.")
    Final.objects.filter(item=item).delete()
    Rework.objects.filter(item=item, is_open=True).update(is_open=False)
    item.state = Item.State.DISCARDED if outcome == Outcome.DISCARDED else Item.State.NEW
    # With no annotations there is nothing to adjudicate, and the item goes to the annotators.
    item.reopened = outcome == Outcome.REOPENED and Annotation.objects.counted().filter(item=item).exists()
    if outcome == Outcome.SETTLED:
        Final.objects.create(item_id=item.pk, project=project, answer=answer, source=Final.Source.ADJUDICATED)


def _example(project: Project, item: Item, answer: Answer, note: str) -> str:
    start, end = item.mention or (0, 0)
    before, name, after = (
        markdown.literal(part) for part in (item.text[:start], item.text[start:end], item.text[end:])
    )
    labels = markdown.literal(answers.kind_of(project).describe(answer, item.text))
    remark = f". {markdown.literal(note)}" if note else ""
    return f"> “{before}{f'**{name}**' if name else ''}{after}”\n\n**{labels}**{remark}"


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
