"""One's own login, and what an administrator can do to someone else's."""

from allauth.account.utils import has_verified_email
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from apps.core.errors import Refused
from apps.people import administrators, identities, mailing, passwords, throttling
from apps.people.access import UserRequest, person_for_administrator
from apps.people.forms import CurrentPasswordForm, EmailForm, PasswordChangeForm
from apps.people.links import link_to_pass_on
from apps.people.second_factor.services import has_second_factor
from apps.people.sign_in_views import to_provider


@never_cache
def account(request: UserRequest) -> HttpResponse:
    user = request.user
    email = EmailForm(request, "email", initial={"email": user.email})
    password, connection = PasswordChangeForm(request, "password"), CurrentPasswordForm(request, "provider")
    is_connected = identities.is_connected(user)
    if email.is_valid():
        _save_email(request, email.cleaned_data["email"])
    elif password.is_valid():
        passwords.change_password(actor=user, password=password.cleaned_data["new"])
        update_session_auth_hash(request, user)
        messages.success(request, "Your new password is saved, and you are signed out everywhere else.")
    elif connection.is_valid():
        if not is_connected:
            return to_provider(request, connect=user.pk)
        identities.disconnect(actor=user)
        messages.success(request, f"{settings.OIDC_NAME} no longer signs you in.")
    else:
        context = {
            "email": email,
            "password": password,
            "connection": connection,
            "provider": settings.OIDC_NAME,
            "is_connected": is_connected,
            "sends_mail": settings.SENDS_MAIL,
            "is_confirmed": has_verified_email(user),
            "has_second_factor": has_second_factor(user),
        }
        return render(request, "people/account.html", context)
    return redirect("account")


def _save_email(request: UserRequest, email: str) -> None:
    address = passwords.change_email(actor=request.user, email=email)
    messages.success(request, "Your address is saved." if address else "Your address is removed.")
    if address and not address.verified and settings.SENDS_MAIL:
        throttling.count_mail(request, "confirmation", email)
        mailing.mail_confirmation(address)
        messages.success(request, f"A link is on its way to {email}. Open it to confirm the address.")


@never_cache
def confirm_email(request: UserRequest, secret: str) -> HttpResponse:
    try:
        passwords.confirm_email(actor=request.user, secret=secret)
        messages.success(request, f"{request.user.email} is confirmed as your address.")
    except Refused as refusal:
        messages.error(request, str(refusal))
    return redirect("account")


@never_cache
def reset_link(request: UserRequest, person_id: int) -> HttpResponse:
    person = person_for_administrator(request, person_id)
    if request.method != "POST":
        return redirect("everyone")
    link = link_to_pass_on(request, "reset-password", passwords.make_reset_link(actor=request.user, user=person))
    return render(request, "people/reset_link.html", {"person": person, "link": link})


def set_administrator(request: UserRequest, person_id: int) -> HttpResponse:
    person = person_for_administrator(request, person_id)
    if (wanted := request.POST.get("administrator")) not in ("yes", "no"):
        return redirect("everyone")
    administrators.set_administrator(actor=request.user, user=person, is_administrator=wanted == "yes")
    messages.success(request, f"{person} is {'now' if wanted == 'yes' else 'no longer'} an administrator.")
    return redirect("home" if person == request.user and wanted == "no" else "everyone")
