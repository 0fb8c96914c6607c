"""A form that is sent twice is acted on once. `static/js/repeats.js` gives each form its idempotency key."""

import json
from typing import Any, TypeVar

from django.contrib import messages
from django.http import HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from django.utils.crypto import salted_hmac
from django.utils.deprecation import MiddlewareMixin
from django_htmx.http import HttpResponseClientRedirect, HttpResponseClientRefresh

from apps.core.responses import text_response
from apps.projects.access import Request, View
from apps.projects.middleware import previous_page
from apps.repeats import receipts
from apps.repeats.attempts import KEY_FIELD, NUMBER_FIELD
from apps.repeats.models import Receipt

_NOT_CONTENT = ("csrfmiddlewaretoken", NUMBER_FIELD)
REPEATED = "You had sent this already, so it was not done again. This page shows what is stored."
UNFINISHED = "You had sent this already, and that has not finished. Wait a moment, then reload to see what is stored."
_RECEIPT = "doubleread.receipt"
AnyView = TypeVar("AnyView", bound=View)


def idempotent(view: AnyView) -> AnyView:
    """Mark a view that handles repeated requests itself, so that the middleware lets them through."""
    view.is_idempotent = True  # type: ignore[attr-defined]
    return view


class RepeatMiddleware(MiddlewareMixin):
    def process_view(self, request: Request, view: Any, *arguments: Any) -> HttpResponse | None:
        is_form = request.method == "POST" and not getattr(view, "csrf_exempt", False)
        if not is_form or getattr(view, "is_idempotent", False):
            return None
        if not (request.POST.get(KEY_FIELD) and request.user.is_authenticated):
            return None
        receipt, is_new = receipts.claim(request.user, *_digests(request))
        if not is_new:
            return _repeat(request, receipt) if receipt.is_done else _unfinished(request)
        # Keep the user too, since the view may sign them out.
        request.META[_RECEIPT] = request.user, receipt
        return None

    def process_response(self, request: Request, response: HttpResponseBase) -> HttpResponseBase:
        if _RECEIPT in request.META:
            user, receipt = request.META.pop(_RECEIPT)
            if response.has_header("Content-Disposition"):
                receipts.release(receipt)  # whoever asks for a download again wants it again
            else:
                receipts.close(user, receipt, response.get("Location") or response.get("HX-Redirect") or "")
        return response


def _digests(request: Request) -> tuple[str, str]:
    """Two hashes: of the form, and of the form with its content. An edited form is thus not a repeat."""
    fields = sorted((name, values) for name, values in request.POST.lists() if name not in _NOT_CONTENT)
    files = [(name, [(file.name, file.size) for file in given]) for name, given in request.FILES.lists()]
    form = [request.user.pk, request.get_full_path(), request.POST[KEY_FIELD]]
    return _hashed(form), _hashed([form, fields, files])


def _hashed(value: list[Any]) -> str:
    return salted_hmac(__name__, json.dumps(value), algorithm="sha256").hexdigest()


def _unfinished(request: Request) -> HttpResponse:
    if request.htmx:
        return text_response(UNFINISHED, status=503)
    messages.warning(request, UNFINISHED)
    return redirect(previous_page(request))


def _repeat(request: Request, receipt: Receipt) -> HttpResponse:
    messages.info(request, REPEATED)
    if request.htmx:
        return HttpResponseClientRedirect(receipt.location) if receipt.location else HttpResponseClientRefresh()
    return redirect(receipt.location or previous_page(request))
