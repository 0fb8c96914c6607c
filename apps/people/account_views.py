"""The pages under “Your login”: password, email address, OIDC provider, second factor and API tokens."""

from allauth.account.utils import has_verified_email
from allauth.mfa.adapter import get_adapter
from allauth.mfa.totp.internal.auth import clear_totp_secret
from django.conf import settings
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.people import identities, mailing, passwords, second_factor
from apps.people.access import UserRequest
from apps.people.forms import AppCodeForm, CodeForm, CurrentPasswordForm, EmailForm, PasswordChangeForm
from apps.people.links import local_url
from apps.people.models import Token
from apps.people.signing_in import to_provider
from apps.people.tokens.services import create_token, revoke_token


@never_cache
def account(request: UserRequest) -> HttpResponse:
    user = request.user
    email = EmailForm(request, "email", initial={"email": user.email})
    password, connection = PasswordChangeForm(request, "password"), CurrentPasswordForm(request, "provider")
    is_connected = identities.is_connected(user)
    if email.is_valid():
        address = passwords.change_email(actor=user, email=email.cleaned_data["email"])
        messages.success(request, "Your address is saved." if address else "Your address is removed.")
        if address and not address.verified and settings.SENDS_MAIL:
            mailing.mail_confirmation(address)
            messages.success(request, f"A link is on its way to {user.email}. Open it to confirm the address.")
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
            "has_second_factor": second_factor.has_second_factor(user),
        }
        return render(request, "people/account.html", context)
    return redirect("account")


@never_cache
def confirm_email(request: UserRequest, secret: str) -> HttpResponse:
    if passwords.confirm_email(actor=request.user, secret=secret):
        messages.success(request, f"{request.user.email} is confirmed as your address.")
    else:
        messages.error(request, "That link has been used or has expired, or was sent for another login or address.")
    return redirect("account")


@never_cache
def second_factor_page(request: UserRequest) -> HttpResponse:
    return _manage_factor(request) if second_factor.has_second_factor(request.user) else _set_up_factor(request)


def _set_up_factor(request: UserRequest) -> HttpResponse:
    user, password = request.user, CurrentPasswordForm(request, "turn-on")
    if not user.has_usable_password():  # signs in only through the OIDC provider
        del password.fields["current"]
    code = AppCodeForm(request.POST if password.is_bound else None, user=user)
    if password.is_valid() and code.is_valid():
        second_factor.turn_on(actor=user, secret=code.secret, password=password.cleaned_data.get("current"))
        clear_totp_secret(request)
        update_session_auth_hash(request, user)
        messages.success(request, "Your second factor is on. You are signed out elsewhere; API tokens keep working.")
        return _show_recovery_codes(request)
    adapter = get_adapter()
    qr_code = adapter.build_totp_svg(adapter.build_totp_url(user, code.secret))
    context = {"password": password, "code": code, "qr_code": qr_code[qr_code.index("<svg") :]}
    return render(request, "people/second_factor/set_up.html", context)


def _manage_factor(request: UserRequest) -> HttpResponse:
    user, action = request.user, request.POST.get("action")
    form = CodeForm(request.POST if action in ("renew", "turn-off") else None, user=user)
    if not form.is_valid():
        context = {"form": form, "unused": len(second_factor.unused_recovery_codes(user))}
        return render(request, "people/second_factor/manage.html", context)
    if action == "renew":
        second_factor.renew_recovery_codes(actor=user)
        return _show_recovery_codes(request)
    second_factor.turn_off(actor=user)
    messages.success(request, "Your second factor is off. You can delete Doubleread from your authenticator app.")
    return redirect("account")


def _show_recovery_codes(request: UserRequest) -> HttpResponse:
    context = {
        "codes": second_factor.unused_recovery_codes(request.user),
        "next": local_url(request.GET.get("next", ""), "account"),
    }
    return render(request, "people/second_factor/recovery_codes.html", context)


@never_cache
def tokens(request: UserRequest) -> HttpResponse:
    user, secret = request.user, None
    if request.method == "POST":
        secret = create_token(actor=user, owner=user, name=request.POST.get("name", ""))
    context = {"secret": secret, "tokens": Token.objects.filter(owner=user).order_by("-pk")}
    return render(request, "people/tokens.html", context)


@require_POST
def revoke(request: UserRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token, owner=request.user, pk=token_id)
    revoke_token(actor=request.user, token=token)
    messages.success(request, f"“{token}” no longer works.")
    return redirect("tokens")
