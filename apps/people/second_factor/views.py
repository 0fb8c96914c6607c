from allauth.mfa.adapter import get_adapter
from allauth.mfa.totp.internal.auth import clear_totp_secret
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from apps.people.access import UserRequest, person_for_administrator
from apps.people.links import local_url
from apps.people.second_factor import services
from apps.people.second_factor.forms import AppCodeForm, CodeForm, password_form


@never_cache
def second_factor(request: UserRequest) -> HttpResponse:
    return _manage(request) if services.has_second_factor(request.user) else _set_up(request)


def _set_up(request: UserRequest) -> HttpResponse:
    user, password = request.user, password_form(request)
    code = AppCodeForm(request.POST if password.is_bound else None, user=user)
    if password.is_valid() and code.is_valid():
        services.turn_on(actor=user, secret=code.secret, password=password.cleaned_data.get("current"))
        clear_totp_secret(request)
        update_session_auth_hash(request, user)
        messages.success(request, "Your second factor is on, and you are signed out everywhere else.")
        return _show_recovery_codes(request)
    adapter = get_adapter()
    qr_code = adapter.build_totp_svg(adapter.build_totp_url(user, code.secret))
    context = {"password": password, "code": code, "qr_code": qr_code[qr_code.index("<svg") :]}
    return render(request, "people/second_factor/set_up.html", context)


def _manage(request: UserRequest) -> HttpResponse:
    user, action = request.user, request.POST.get("action")
    form = CodeForm(request.POST if action in ("renew", "turn-off") else None, user=user)
    if not form.is_valid():
        context = {"form": form, "unused": len(services.unused_recovery_codes(user))}
        return render(request, "people/second_factor/manage.html", context)
    if action == "renew":
        services.renew_recovery_codes(actor=user)
        return _show_recovery_codes(request)
    services.turn_off(actor=user)
    messages.success(request, "Your second factor is off. You can delete Doubleread from your authenticator app.")
    return redirect("account")


def _show_recovery_codes(request: UserRequest) -> HttpResponse:
    context = {
        "codes": services.unused_recovery_codes(request.user),
        "next": local_url(request.GET.get("next", ""), "account"),
    }
    return render(request, "people/second_factor/recovery_codes.html", context)


def clear(request: UserRequest, person_id: int) -> HttpResponse:
    person = person_for_administrator(request, person_id)
    if request.method == "POST":
        services.clear(actor=request.user, user=person)
        messages.success(request, f"{person} can sign in without a code, and can set up a new second factor.")
    return redirect("everyone")
