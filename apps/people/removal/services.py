"""Removing a person. Their row stays, emptied and under a pseudonym, so whatever they did keeps its one author.

It lives in this app because it reaches into all the others, and into the tokens.
"""

import secrets

from django.db import transaction
from django.db.models import Q

from apps.adjudication.models import RulingDraft
from apps.annotation import standing
from apps.annotation.models import Annotation, Lease, Quota, Rework
from apps.annotation.services.leases import lapse
from apps.audit import services as audit
from apps.core.errors import Refused
from apps.people import throttling
from apps.people.administrators import check_not_last, locked_with_administrators
from apps.people.models import Identity, ResetLink, Token, User
from apps.people.removal.traces import Traces
from apps.projects import names
from apps.projects.access import require_administrator
from apps.projects.models import GuidelinesRead, Invitation, Member, Project
from apps.review.models import Case
from apps.review.models.cases import Pass


def remove_person(*, actor: User, user: User) -> str:
    """Return the pseudonym."""
    require_administrator(actor)
    # Random, since an id or a hash of the name could be traced back.
    pseudonym = f"removed-{secrets.token_hex(4)}"
    traces = Traces(user, pseudonym)
    events = traces.rewritten_events()  # a long read, which must not hold up the annotators
    with transaction.atomic():
        user = locked_with_administrators(user)
        if user.kind not in (User.Kind.PERSON, User.Kind.PLACEHOLDER):
            raise Refused(f"“{user}” is not a person, or has been removed already.")
        check_not_last(user)
        for project in Project.objects.filter(pk__in=Member.objects.filter(user=user).values("project")):
            audit.record(actor, project, "roles.changed", user=user.pk, roles=[])
        for project in Project.objects.all():
            if names.has_work_in(project, user):
                names.remember(project, user.username, user)
        _end_access(user)
        _release_work(user)
        traces.rewrite(events)
        # Cached figures name their annotators. This reaches the caches of every process.
        for project in Project.objects.filter(pk__in=Annotation.objects.filter(annotator=user).values("project")):
            project.count_label_change()
        audit.record(actor, None, "person.removed", user=user.pk)
        # A fresh row, so that a field added later is blanked too. No session survives the loss of its password.
        User(pk=user.pk, username=pseudonym, kind=User.Kind.REMOVED, is_active=False, password="!").save()
    return pseudonym


def _end_access(user: User) -> None:
    for model in (Member, Identity, GuidelinesRead):
        model.objects.filter(user=user).delete()
    Token.objects.filter(owner=user).delete()
    # A link that they made could let them back in.
    ResetLink.objects.filter(Q(user=user) | Q(made_by=user)).delete()
    Invitation.objects.filter(Q(made_by=user) | Q(claims=user)).delete()
    throttling.forget(user)


def _release_work(user: User) -> None:
    leases = Lease.objects.filter(annotator=user)
    held, sent_back = leases.filter(state=Lease.State.HELD), Rework.objects.filter(annotator=user, is_open=True)
    for project in Project.objects.order_by("pk"):
        lapse(project, list(held.filter(project=project)))
        if item_ids := list(sent_back.filter(project=project).values_list("item", flat=True)):
            items = standing.lock(project, item_ids)
            sent_back.filter(project=project).update(is_open=False)
            standing.refresh(project, items, answers_changed=True)
        leases.filter(project=project, draft__isnull=False).update(draft=None)
    RulingDraft.objects.filter(by=user).delete()
    Quota.objects.filter(annotator=user).delete()
    Case.objects.filter(claimed_by=user).update(claimed_by=None, claimed_until=None)
    Pass.objects.filter(moderator=user).delete()
