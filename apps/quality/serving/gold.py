"""Items whose final is trusted enough to check annotators against."""

import random

from django.db import transaction
from django.db.models import QuerySet

from apps.annotation import standing
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.corpus.queries import usable_finals
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.quality.serving.queries import checked_questions

MOST_AT_ONCE = 500


def _examples(project: Project) -> QuerySet[Event]:
    return Event.objects.filter(project=project, action="item.settled", item_id__isnull=False, data__as_example=True)


def candidates(project: Project) -> QuerySet[Final]:
    """One person's answer is no standard, nor is a count of votes. Annotators know those of rounds and examples."""
    finals = usable_finals(project).filter(item__is_gold=False, item__round=None)
    finals = finals.exclude(source__in=[Final.Source.SINGLE, *Final.RULES])
    if not (keys := [question.key for question in checked_questions(project)]):
        return finals.none()
    if project.has_several_questions:
        finals = finals.filter(answer__has_any_keys=keys)
    return finals.exclude(item__in=_examples(project).values("item_id"))


@transaction.atomic
def add_at_random(*, actor: User, project: Project, source: str, count: int) -> int:
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    ids = list(candidates(project).filter(source=source).values_list("pk", flat=True))
    if not ids:
        raise Refused(f"There are no {source} finals left to make gold of.")
    chosen = standing.lock(project, random.sample(ids, min(count, len(ids), MOST_AT_ONCE)))
    added = Item.objects.filter(pk__in=[item.pk for item in chosen], state=Item.State.FINAL).update(is_gold=True)
    audit.record(actor, project, "gold.added", items=added, source=source)
    return added


@transaction.atomic
def mark(*, actor: User, project: Project, item_id: int, is_gold: bool) -> None:
    require(actor, project, Role.MANAGER, Role.ADJUDICATOR)
    [item] = standing.lock(project, [item_id])
    if is_gold and item.state != Item.State.FINAL:
        raise Refused("Only an item with a final can be gold.")
    if is_gold and not item.text:
        raise Refused("This item has no text, so it cannot be served as gold.")
    if is_gold and _examples(project).filter(item_id=item.pk).exists():
        raise Refused("This item is an example in the guidelines, so annotators know its answer.")
    if is_gold:
        _check_final(project, Final.objects.get(pk=item.pk))
    Item.objects.filter(pk=item.pk).update(is_gold=is_gold)
    audit.record(actor, project, "gold.marked" if is_gold else "gold.unmarked", item_id=item.pk)


def _check_final(project: Project, final: Final) -> None:
    if final.is_by_rule:
        raise Refused(
            "A rule made this final from the votes, so it is no standard. Have an adjudicator settle it first."
        )
    if not any(question.key in final.answer for question in checked_questions(project)):
        raise Refused("This final answers no question that can be checked. Free text is never scored.")


@transaction.atomic
def set_share(*, actor: User, project: Project, percent: int) -> None:
    require(actor, project, Role.MANAGER)
    project.gold_percent = percent
    project.save(update_fields=["gold_percent"])
    audit.record(actor, project, "gold.share_changed", percent=percent)
