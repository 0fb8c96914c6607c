"""Annotators named in imported files.

A name with no login becomes a placeholder: a user who cannot sign in, shared by all projects. An invitation can
"claim" a placeholder, so that its work in that project goes to whoever accepts.
"""

import hashlib
from collections.abc import Callable, Iterable
from functools import reduce
from operator import or_
from typing import Any, NamedTuple

from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.core.registry import Registry
from apps.people.models import User
from apps.projects.models import Alias, Invitation, Project


class Work(NamedTuple):
    """A model whose rows an import can create, with the lookups that lead to a row's author and project."""

    model: Any
    author: str
    project: str

    def within(self, project: Project) -> QuerySet[Any]:
        return self.model.objects.filter(**{self.project: project})


WORK = Registry[Work]("authorship")
# Called with the project and the person, once a placeholder's work there has become theirs.
ON_CLAIM = Registry[Callable[[Project, User], None]]("authorship")


def _has_work(project: Project | None = None, *, elsewhere: bool = False) -> Q:
    """A condition on users: they have work in the project, or `elsewhere` than in it. With no project, anywhere."""

    def rows(work: Work) -> QuerySet[Any]:
        own = work.model.objects.filter(**{work.author: OuterRef("pk")})
        return (own.exclude if elsewhere else own.filter)(**{work.project: project}) if project else own

    return reduce(or_, (Q(Exists(rows(work))) for work in WORK))


def placeholders_in(project: Project) -> QuerySet[User]:
    return User.objects.filter(_has_work(project), kind=User.Kind.PLACEHOLDER).order_by("username")


def has_work_in(project: Project, user: User) -> bool:
    return User.objects.filter(_has_work(project), pk=user.pk).exists()


def reusable_placeholder(invitation: Invitation) -> User | None:
    """The invitation's placeholder, if no other project has work by it. A new login then takes its row and its name."""
    if invitation.claims_id is None:
        return None
    others = _has_work(invitation.project, elsewhere=True)
    return User.objects.filter(~others, pk=invitation.claims_id, kind=User.Kind.PLACEHOLDER).first()


def users_named(names: Iterable[str]) -> dict[str, int]:
    """Ids by name, with a placeholder for each name that has no login. Call inside a service's transaction."""
    wanted = set(names)
    found = dict(User.objects.filter(username__in=wanted).values_list("username", "pk"))
    for name in sorted(wanted - found.keys()):
        found[name] = User.objects.create(username=name, kind=User.Kind.PLACEHOLDER, is_active=False, password="!").pk
    return found


def _digest(project: Project, name: str) -> str:
    # Hashed, so that a removed person's name is not kept. Salted with the seed and not the site's secret key,
    # which a backup does not carry.
    return hashlib.sha256(f"alias/{project.seed}/{name}".encode()).hexdigest()


def remember(project: Project, name: str, user: User) -> None:
    """Record that `name` means `user`, so that importing an old file does not create a second annotator."""
    Alias.objects.update_or_create(project=project, digest=_digest(project, name), defaults={"user": user})


def aliases(project: Project, names: Iterable[str]) -> dict[str, User]:
    stored = {each.digest: each.user for each in Alias.objects.filter(project=project).select_related("user")}
    return {name: user for name in (names if stored else ()) if (user := stored.get(_digest(project, name)))}


def claim(*, actor: User, project: Project, placeholder: User) -> None:
    """Give the placeholder's work in this project to the actor. Call inside a service's transaction."""
    other_links = Invitation.objects.filter(claims=placeholder)
    if actor == placeholder:  # its row has become the actor's login, which no invitation may claim
        other_links.delete()
    else:
        other_links.filter(project=project).delete()
        _move_work(project, placeholder, actor)
        for hook in ON_CLAIM:
            hook(project, actor)
        drop_unused_placeholders()
    if actor.username != placeholder.username:
        remember(project, placeholder.username, actor)
    project.count_label_change()  # cached figures name their annotators
    audit.record(actor, project, "name.claimed")


def _move_work(project: Project, placeholder: User, user: User) -> None:
    try:
        with transaction.atomic():
            for work in WORK:
                work.within(project).filter(**{work.author: placeholder}).update(**{work.author: user})
    except IntegrityError:
        raise Refused(
            f"You have not joined. “{placeholder}” and “{user}” have both answered some of the same items, and one "
            "person cannot hold two readings of an item. Ask for a link that claims no name."
        ) from None


def drop_unused_placeholders() -> None:
    """Delete those with no work and no invitation, which frees their names."""
    claimed = Invitation.objects.filter(claims__isnull=False).values("claims")
    User.objects.filter(~_has_work(), kind=User.Kind.PLACEHOLDER).exclude(pk__in=claimed).delete()
