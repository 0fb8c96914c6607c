"""A plain answer, in place of the error page, while the database is unreachable or the disk is full."""

import logging
import sys
from collections.abc import Callable
from typing import Any

from django.core.signals import got_request_exception
from django.db import OperationalError, connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.urls import reverse

from apps.api.errors import outage_body
from apps.jobs import outages

log = logging.getLogger(__name__)
_NOTED = "doubleread.outage"


class OutageMiddleware:
    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response
        got_request_exception.connect(_note_outage)

    def __call__(self, request: HttpRequest) -> HttpResponse:
        if connection.vendor == "postgresql":
            # Connect first, so that in an outage a request waits for one timeout only, and logs no traceback.
            try:
                connection.close_if_health_check_failed()
                connection.ensure_connection()
            except OperationalError as error:
                return _answer(request, error)
        response = self.get_response(request)
        return _answer(request, request.META.pop(_NOTED)) if _NOTED in request.META else response

    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        return _answer(request, exception) if outages.behind(exception) else None


def _note_outage(request: HttpRequest | None = None, **kwargs: Any) -> None:
    """Errors in other middleware, which reads the session and the upload, never reach `process_exception`."""
    if request and outages.behind(sys.exception()):
        request.META[_NOTED] = sys.exception()


def _answer(request: HttpRequest, error: Exception) -> HttpResponse:
    outage = outages.behind(error) or outages.DATABASE_AWAY
    log.warning("%s: %s", outage.title, error)
    response: HttpResponse
    if request.path_info.startswith("/api/"):
        response = JsonResponse(outage_body(outage))
    elif "HX-Request" in request.headers or request.path == reverse("health"):
        response = HttpResponse(str(outage), content_type="text/plain; charset=utf-8")
    else:
        # Without the request, whose context processors would ask the database.
        response = HttpResponse(render_to_string("outage.html", {"outage": outage, "sent": request.method == "POST"}))
    response.status_code = outage.status
    response["Retry-After"] = "5"
    response["Cache-Control"] = "no-store"
    return response
