"""The API's reference page: Swagger UI, served from this host."""

from csp.decorators import csp_update
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


@login_not_required
@csp_update({"img-src": ["data:"]})  # Swagger UI's stylesheet embeds its icons
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/docs.html")
