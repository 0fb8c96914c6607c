import secrets
from collections.abc import Callable, Collection
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.people.access import is_administrator
from apps.people.links import hashed
from apps.people.models import User
from apps.people.second_factor import users_with_second_factor
from apps.projects import names
from apps.projects.access import require, system_actor
from apps.projects.models import Invitation, Member, Project, Role

INVITATION_DAYS = 14
MAX_INVITATION_DAYS = 90
# Called with the project, the person and their new roles, inside the transaction that changes them.
ON_ROLES_CHANGED = Registry[Callable[[Project, User, Collection[str]], None]]("roles")


def _issue(days: int, **fields: Any) -> str:
    token = secrets.token_urlsafe(24)
    Invitation.objects.create(token_hash=hashed(token), expires_at=timezone.now() + timedelta(days=days), **fields)
    return token


def members_of(project: Project) -> QuerySet[User]:
    return User.objects.filter(pk__in=Member.objects.filter(project=project).values("user"))


def annotators_of(project: Project) -> QuerySet[User]:
    members = Member.objects.filter(project=project, role=Role.ANNOTATOR)
    return User.objects.filter(pk__in=members.values("user"), is_active=True).order_by("username")


def moderators_without_second_factor(project: Project) -> QuerySet[User]:
    moderators = Member.objects.filter(project=project, role=Role.MODERATOR).values("user")
    return User.objects.filter(pk__in=moderators).exclude(pk__in=users_with_second_factor()).order_by("username")


def _check_offered(project: Project, roles: Collection[str]) -> None:
    if unknown := set(roles) - set(project.offered_roles):
        raise Refused(f"A {project.task} project has no role “{min(unknown)}”.")


def unused_invitations() -> QuerySet[Invitation]:
    """Only those whose maker is still a manager of the project or an administrator."""
    managers = Member.objects.filter(project=OuterRef("project"), user=OuterRef("made_by"), role=Role.MANAGER)
    administrators = User.objects.filter(Q(is_superuser=True) | Q(kind=User.Kind.SYSTEM))
    return Invitation.objects.filter(Q(made_by=None) | Q(made_by__in=administrators) | Q(Exists(managers)))


def open_invitations() -> QuerySet[Invitation]:
    return unused_invitations().filter(expires_at__gt=timezone.now()).exclude(project__is_being_deleted=True)


def end_invitations(actor: User, user: User) -> None:
    """Delete the links that `user` has lost the right to make, so that none works again if they regain it."""
    for invitation in Invitation.objects.filter(made_by=user).exclude(pk__in=unused_invitations().values("pk")):
        audit.record(actor, invitation.project, "invitation.withdrawn")
        invitation.delete()


def find_invitation(token: str) -> Invitation | None:
    return open_invitations().filter(token_hash=hashed(token)).first()


@transaction.atomic
def invite(
    *,
    actor: User,
    project: Project,
    roles: Collection[str],
    note: str = "",
    days: int = INVITATION_DAYS,
    claims: str = "",
) -> str:
    """Return the link's token, which is stored only as a hash. `claims` is the person's name in imported files."""
    require(actor, project, Role.MANAGER)
    if not roles:
        raise Refused("Choose at least one role.")
    _check_offered(project, roles)
    if not 1 <= days <= MAX_INVITATION_DAYS:
        raise Refused(f"An invitation can last from 1 to {MAX_INVITATION_DAYS} days.")
    placeholder = names.placeholders_in(project).filter(username=claims).first() if claims else None
    if claims and not placeholder:
        raise Refused(f"No imported work in this project stands under the name “{claims}”, or it has been claimed.")
    audit.record(actor, project, "invitation.made", roles=sorted(roles), days=days)
    return _issue(days, made_by=actor, project=project, roles=sorted(roles), note=note, claims=placeholder)


@transaction.atomic
def invite_first_administrator() -> str | None:
    """Return a token that replaces any earlier one, or None once there is an administrator."""
    Invitation.objects.filter(project=None).delete()
    if User.objects.filter(is_superuser=True).exists():
        return None
    audit.record(system_actor(), None, "invitation.made", roles=["administrator"])
    return _issue(INVITATION_DAYS, made_by=system_actor())


@transaction.atomic
def withdraw_invitation(*, actor: User, project: Project, invitation_id: int) -> None:
    require(actor, project, Role.MANAGER)
    if Invitation.objects.filter(project=project, pk=invitation_id).delete()[0]:
        audit.record(actor, project, "invitation.withdrawn")


@transaction.atomic
def accept_invitation(*, actor: User, invitation: Invitation) -> None:
    """`actor` is someone signed in, or an unsaved user whom the invitation creates."""
    claimed = User.objects.select_for_update().filter(pk=invitation.claims_id or 0, kind=User.Kind.PLACEHOLDER).first()
    if not open_invitations().filter(pk=invitation.pk).delete()[0]:
        raise Refused("This link has just been used or has expired. Ask for a new one.")
    if invitation.project is None:
        actor.is_superuser = True
    if actor.pk is None:
        if reused := names.reusable_placeholder(invitation):
            actor.pk = reused.pk  # the placeholder's row becomes the login, so no work has to move
        try:
            actor.save()
        except IntegrityError:
            raise Refused(f"The name “{actor}” has just been taken. Choose another.") from None
    for role in invitation.roles:
        Member.objects.get_or_create(project=invitation.project, user=actor, role=role)
    audit.record(actor, invitation.project, "invitation.accepted", roles=invitation.roles)
    if claimed and invitation.project:
        names.claim(actor=actor, project=invitation.project, placeholder=claimed)


@transaction.atomic
def set_roles(*, actor: User, project: Project, user: User, roles: Collection[str]) -> None:
    """With no roles, the person leaves the project; their annotations stay."""
    require(actor, project, Role.MANAGER)
    _check_offered(project, roles)
    Member.objects.filter(project=project, user=user).delete()
    Member.objects.bulk_create(Member(project=project, user=user, role=role) for role in set(roles))
    if not is_administrator(actor) and not Member.objects.filter(project=project, role=Role.MANAGER).exists():
        raise Refused("The project would have no manager. Give someone else that role first.")
    audit.record(actor, project, "roles.changed", user=user.pk, roles=sorted(set(roles)))
    end_invitations(actor, user)
    for hook in ON_ROLES_CHANGED:
        hook(project, user, roles)


@transaction.atomic
def set_second_factor_required(*, actor: User, project: Project, is_required: bool) -> None:
    require(actor, project, Role.MANAGER)
    if is_required and Role.MODERATOR not in project.offered_roles:
        raise Refused(f"A second factor can be required only of moderators, and a {project.task} project has none.")
    changed = Project.objects.filter(pk=project.pk, requires_second_factor=not is_required)
    if changed.update(requires_second_factor=is_required):
        audit.record(actor, project, "second_factor.required" if is_required else "second_factor.made_optional")
    project.requires_second_factor = is_required


@transaction.atomic
def set_own_limits(*, actor: User, daily_limit: int, break_minutes: int) -> None:
    actor.daily_limit, actor.break_minutes = daily_limit, break_minutes
    actor.save(update_fields=["daily_limit", "break_minutes"])
    # Outside any project, so that managers do not see a person's own limits.
    audit.record(actor, None, "limits.changed")
