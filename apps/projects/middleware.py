from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from apps.projects.access import Request
from apps.projects.errors import Refused


class SignInMiddleware(LoginRequiredMiddleware):
    def handle_no_permission(self, request: Any, view_func: Any) -> Any:
        # A redirect would swap the sign-in page over an answer that has not been saved.
        if request.htmx:
            return _plain("You are signed out. Sign in again in another tab, then try again here.", status=401)
        return super().handle_no_permission(request, view_func)


class RefusalMiddleware(MiddlewareMixin):
    """Show a refusal on the page that the request came from. Forms catch their own, to keep what was typed."""

    def process_exception(self, request: Request, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refused):
            return None
        if request.htmx:
            return _plain(str(exception), status=409)
        messages.error(request, str(exception))
        origin = request.headers.get("Referer", "")
        is_ours = request.method == "POST" and url_has_allowed_host_and_scheme(origin, request.get_host())
        return redirect(origin if is_ours else "home")


def _plain(message: str, *, status: int) -> HttpResponse:
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")
