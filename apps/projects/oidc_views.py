"""Signing in through the OpenID Connect provider. It is in this app because a newcomer brings an invitation."""

import re
import unicodedata
from itertools import chain, count
from typing import Any

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.hashers import make_password
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_POST

from apps.core.errors import Refused
from apps.people import identities
from apps.people.access import UserRequest
from apps.people.models import User
from apps.people.signing_in import to_provider
from apps.projects import names
from apps.projects.models import Invitation
from apps.projects.services import people

_LINK_ENDED = "The invitation has been used, was withdrawn or has expired. Ask whoever sent it for a new one."


@login_not_required
@never_cache
@require_POST
def provider_begin(request: UserRequest) -> HttpResponse:
    token = request.POST.get("invitation", "")
    invitation = people.find_invitation(token) if token else None
    # The first administrator gets a password, so that someone can get in while the provider is down.
    if token and not (invitation and invitation.project):
        raise Refused(_LINK_ENDED)
    return to_provider(request, invitation=invitation and invitation.pk, next_url=request.POST.get("next", "")[:2000])


@login_not_required
@never_cache
@require_GET
def provider_return(request: UserRequest) -> HttpResponse:
    from apps.people import oidc

    try:
        return _use_identity(request, *oidc.finish(request))
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("account" if request.user.is_authenticated else "sign-in")


def _use_identity(request: UserRequest, identity: identities.Identity, purpose: dict[str, Any]) -> HttpResponse:
    if "connect" in purpose:
        if purpose["connect"] != request.user.pk:
            raise Refused("You were signed out meanwhile. Sign in, and connect again.")
        identities.connect(actor=request.user, identity=identity)
        messages.success(request, f"You can now sign in through {settings.OIDC_NAME}.")
        return redirect("account")
    if purpose["invitation"]:
        if not (invitation := people.open_invitations().filter(pk=purpose["invitation"]).first()):
            raise Refused(_LINK_ENDED)
        return perform_login(request, _join(identity=identity, invitation=invitation))
    if user := identities.owner_of(identity):
        return perform_login(request, user, redirect_url=purpose["next_url"])
    raise Refused(
        f"No login here is connected to yours at {settings.OIDC_NAME}. Open your invitation link, "
        "or sign in with your password and connect the two under “Your login”."
    )


@transaction.atomic
def _join(*, identity: identities.Identity, invitation: Invitation) -> User:
    known = identities.owner_of(identity)
    user = known or User(username=_free_name(identity.name, invitation), password=make_password(None))
    people.accept_invitation(actor=user, invitation=invitation)
    if not known:
        identities.connect(actor=user, identity=identity)
    return user


def _free_name(wanted: str, invitation: Invitation) -> str:
    stem = re.sub(r"[^\w@.+-]+", "-", unicodedata.normalize("NFKC", wanted)).strip("-")[:140] or "person"
    reused = names.reusable_placeholder(invitation)
    others = User.objects.exclude(pk=reused.pk) if reused else User.objects.all()
    candidates = chain([stem], (f"{stem}-{number}" for number in count(2)))
    return next(name for name in candidates if not others.filter(username__iexact=name).exists())
