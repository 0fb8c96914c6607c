from django.http import HttpResponse


def text_response(message: str, *, status: int, headers: dict[str, str] | None = None) -> HttpResponse:
    """A failure for an htmx request. The page shows the message as a notice, and keeps what is on screen."""
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8", headers=headers)
