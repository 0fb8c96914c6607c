"""Which item of the sample a person gets next. Call what writes inside a service's transaction.

An item that is still open is served as ever, only sooner. One that closed with no unassisted reading gets a fresh one.
That is served and stored as a gold check is, so it changes nothing of the item.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.annotation import unassisted
from apps.annotation.models import Annotation, Exposure, Lease, SampledItem
from apps.annotation.standing import closed_to_entry
from apps.corpus.models import OPEN, Item
from apps.people.models import User
from apps.projects.access import roles_of
from apps.projects.models import Project, Role
from apps.questions.models import Question

IS_HELD = Exists(Lease.objects.filter(item=OuterRef("pk"), state=Lease.State.HELD))


def sampled_question(project: Project) -> Question | None:
    """None if no sample is being served, or its question is no longer asked."""
    return next((each for each in project.asked_questions if each.key == project.sample_key), None)


def waiting(project: Project) -> QuerySet[Item]:
    return Item.objects.filter(sampled__project=project, sampled__is_waiting=True)


def _is_fresh_to(user: User, project: Project) -> Q:
    # Managers and adjudicators can look up any closed item with its prediction, and that is not recorded.
    if roles_of(user, project) & {Role.MANAGER, Role.ADJUDICATOR}:
        return Q(pk__in=[])
    leases = Lease.objects.filter(item=OuterRef("pk"), annotator=user)
    return Q(
        ~Exists(leases.exclude(state=Lease.State.LAPSED, prelabel__isnull=True)),
        ~Exists(Annotation.objects.filter(item=OuterRef("pk"), annotator=user)),
        ~Exists(Exposure.objects.filter(item=OuterRef("pk"), user=user)),
        ~Q(text=""),
        ~IS_HELD,
        state__in=[Item.State.DISPUTE, Item.State.SENT_BACK, Item.State.FINAL],
    )


def available_to(user: User, project: Project) -> QuerySet[Item]:
    is_open_to = Q(turn__isnull=False) & ~Q(closed_to__contains=closed_to_entry(user.pk))
    return waiting(project).filter(is_open_to | _is_fresh_to(user, project))


def fresh_count(user: User, project: Project) -> int:
    return waiting(project).filter(_is_fresh_to(user, project)).count() if sampled_question(project) else 0


def lock_next(project: Project, user: User) -> Item | None:
    if not sampled_question(project):
        return None
    in_order = available_to(user, project).order_by("sampled__position")
    while item := in_order.select_for_update(no_key=True, skip_locked=True, of=("self",)).first():
        # A ruling or an import may have given it all that it needs.
        if not tick_off(project, item):
            return item
    return None


def tick_off(project: Project, item: Item) -> bool:
    """Stop serving an item that is closed and has its unassisted label. Returns whether that is so."""
    question = sampled_question(project)
    is_done = bool(question and item.state not in OPEN and unassisted.labels_of(question, [item.pk]))
    if is_done:
        SampledItem.objects.filter(item=item).update(is_waiting=False)
    return is_done


def wants_fresh_reading(project: Project, item: Item) -> bool:
    is_closed = item.state not in (*OPEN, Item.State.DISCARDED)
    return bool(project.sample_key) and is_closed and waiting(project).filter(pk=item.pk).exists()
