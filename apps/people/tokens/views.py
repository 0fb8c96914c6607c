from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.people.access import UserRequest
from apps.people.models import Token
from apps.people.tokens import services


@never_cache
def tokens(request: UserRequest) -> HttpResponse:
    user, secret = request.user, None
    if request.method == "POST":
        secret = services.create_token(actor=user, owner=user, name=request.POST.get("name", ""))
    context = {"secret": secret, "tokens": Token.objects.filter(owner=user).order_by("-pk")}
    return render(request, "people/tokens.html", context)


@require_POST
def revoke(request: UserRequest, token_id: int) -> HttpResponse:
    token = get_object_or_404(Token, owner=request.user, pk=token_id)
    services.revoke_token(actor=request.user, token=token)
    messages.success(request, f"“{token}” no longer works.")
    return redirect("tokens")
