from typing import Any

from django.contrib import messages
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.cache import patch_cache_control
from django.utils.deprecation import MiddlewareMixin
from django.utils.http import url_has_allowed_host_and_scheme

from apps.core.errors import HOLDS_NULL, Refused
from apps.core.responses import text_response
from apps.projects.access import Request


class PrivateMiddleware(MiddlewareMixin):
    """Keep every page and download out of shared caches. Static files are served before this."""

    def process_response(self, request: Request, response: HttpResponse) -> HttpResponse:
        patch_cache_control(response, private=True, no_cache=True)
        return response


class SignInMiddleware(LoginRequiredMiddleware):
    def process_view(self, request: Any, view_func: Any, view_args: Any, view_kwargs: Any) -> Any:
        # Whoever signs in next in the same browser must not be credited with the answer that is still on screen.
        page_user = request.headers.get("X-Page-User")
        if page_user and request.user.is_authenticated and page_user != str(request.user.pk):
            message = f"This page was opened by someone other than {request.user}, who is signed in now. "
            return text_response(message + "Sign in as before in another tab, then try again here.", status=401)
        return super().process_view(request, view_func, view_args, view_kwargs)

    def handle_no_permission(self, request: Any, view_func: Any) -> Any:
        # A redirect would swap the sign-in page over an answer that has not been saved.
        if request.htmx:
            return text_response("You are signed out. Sign in again in another tab, then try again here.", status=401)
        return super().handle_no_permission(request, view_func)


class RefusalMiddleware(MiddlewareMixin):
    """Show a refusal on the page that the request came from. Forms catch their own, to keep what was typed."""

    def process_view(self, request: Request, view: Any, *arguments: Any) -> HttpResponse | None:
        # PostgreSQL can neither store a null character nor look for one. The API checks its own input.
        fields = () if getattr(view, "csrf_exempt", False) else (request.GET, request.POST)
        if any("\0" in value for each in fields for _, values in each.lists() for value in values):
            return self.process_exception(request, Refused(HOLDS_NULL))
        return None

    def process_exception(self, request: Request, exception: Exception) -> HttpResponse | None:
        if not isinstance(exception, Refused):
            return None
        if request.htmx:
            return text_response(str(exception), status=409)
        messages.error(request, str(exception))
        return redirect(previous_page(request))


def previous_page(request: Request) -> str:
    """The page that a form was sent from, or else the home page."""
    origin = request.headers.get("Referer", "")
    is_ours = request.method == "POST" and url_has_allowed_host_and_scheme(origin, request.get_host())
    return origin if is_ours else "home"
