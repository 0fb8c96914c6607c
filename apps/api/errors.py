"""Every failure has one shape: {"error": {"code", "message", "details"}}."""

import logging
from collections.abc import Iterator, Sequence
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied, SuspiciousOperation
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import serializers
from rest_framework.exceptions import APIException, ValidationError
from rest_framework.response import Response
from rest_framework.views import exception_handler

from apps.core.errors import Refused
from apps.jobs import outages

log = logging.getLogger(__name__)
_CODES = {400: "invalid", 401: "unauthenticated", 403: "forbidden", 404: "not_found", 409: "refused"}


class FaultSerializer(serializers.Serializer):
    code = serializers.CharField(help_text="invalid, unauthenticated, forbidden, not_found, refused, throttled, …")
    message = serializers.CharField(help_text="The cause, and what to do about it")
    details = serializers.ListField(child=serializers.CharField(), help_text="One line per bad field or row")


class ErrorSerializer(serializers.Serializer):
    error = FaultSerializer()


def _body(code: str, message: str, details: Sequence[str] = ()) -> dict[str, Any]:
    return {"error": {"code": code, "message": message, "details": list(details)}}


def outage_body(outage: outages.Outage) -> dict[str, Any]:
    return _body(outage.code, str(outage))


def flatten(detail: Any, place: str = "") -> Iterator[str]:
    """A nested validation error as lines such as “texts[0].text: This field is required.”"""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            yield from flatten(inner, place if key == "non_field_errors" else f"{place}.{key}".lstrip("."))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from flatten(inner, place if isinstance(inner, str) else f"{place}[{index}]")
    else:
        yield f"{place}: {detail}" if place else str(detail)


def handle(error: Exception, context: dict[str, Any]) -> Response:
    if isinstance(error, ValidationError):
        details = list(flatten(error.detail))
        return Response(_body("invalid", details[0], details), 400)
    if isinstance(error, APIException):
        response = exception_handler(error, context)  # for its Retry-After and WWW-Authenticate headers
        response.data = _body(_CODES.get(error.status_code, error.default_code), str(error.detail))
        return response
    for error_class, status in ((Refused, 409), (PermissionDenied, 403), (SuspiciousOperation, 400)):
        if isinstance(error, error_class):
            return Response(_body(_CODES[status], str(error), getattr(error, "details", ())), status)
    if isinstance(error, Http404):
        return Response(_body("not_found", "There is no such thing, or it is not in a project of yours."), 404)
    if outage := outages.behind(error):
        log.warning("%s: %s", outage.title, error)
        return Response(outage_body(outage), outage.status, headers={"Retry-After": "5"})
    log.error("An API request failed", exc_info=error)
    return Response(_body("server_error", "Something unexpected went wrong. The server's log has more."), 500)


@csrf_exempt
@login_not_required
def no_such_route(request: HttpRequest) -> JsonResponse:
    message = "The API has no such address. Each ends in a slash, and /api/v1/docs/ lists them."
    return JsonResponse(_body("not_found", message), status=404)
