"""What an administrator can do to someone's login, from the “Everyone” page."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache

from apps.core.errors import Refused
from apps.people import administrators, passwords, second_factor
from apps.people.access import UserRequest, require_administrator
from apps.people.links import link_to_pass_on
from apps.people.models import User
from apps.people.removal.services import REMOVAL_CONTEXT, remove_person


def _person(request: UserRequest, person_id: int) -> User:
    require_administrator(request.user)
    return get_object_or_404(User, pk=person_id, kind__in=[User.Kind.PERSON, User.Kind.PLACEHOLDER])


@never_cache
def reset_link(request: UserRequest, person_id: int) -> HttpResponse:
    person = _person(request, person_id)
    if request.method != "POST":
        return redirect("everyone")
    link = link_to_pass_on(request, "reset-password", passwords.make_reset_link(actor=request.user, user=person))
    return render(request, "people/reset_link.html", {"person": person, "link": link})


def set_administrator(request: UserRequest, person_id: int) -> HttpResponse:
    person = _person(request, person_id)
    if (wanted := request.POST.get("administrator")) not in ("yes", "no"):
        return redirect("everyone")
    administrators.set_administrator(actor=request.user, user=person, is_administrator=wanted == "yes")
    messages.success(request, f"{person} is {'now' if wanted == 'yes' else 'no longer'} an administrator.")
    return redirect("home" if person == request.user and wanted == "no" else "everyone")


def clear_second_factor(request: UserRequest, person_id: int) -> HttpResponse:
    person = _person(request, person_id)
    if request.method == "POST":
        second_factor.clear(actor=request.user, user=person)
        messages.success(request, f"{person} can sign in without a code, and can set up a new second factor.")
    return redirect("everyone")


def remove(request: UserRequest, person_id: int) -> HttpResponse:
    person = _person(request, person_id)
    try:
        administrators.check_not_last(person)
        if request.POST.get("confirmed") == "yes":
            pseudonym = remove_person(actor=request.user, user=person)
            messages.success(request, f"Removed. Their work now stands under “{pseudonym}”.")
            return redirect("sign-in" if person == request.user else "everyone")
    except Refused as refusal:
        messages.error(request, str(refusal))
        return redirect("everyone")
    context = {name: value for hook in REMOVAL_CONTEXT for name, value in hook(person).items()}
    return render(request, "people/remove.html", context | {"person": person})
