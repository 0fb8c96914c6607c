"""Pages that do what a test of the server needs, beside the real ones."""

import hashlib
import os
import time
from pathlib import Path

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import connection, transaction
from django.http import HttpResponse, JsonResponse, StreamingHttpResponse
from django.urls import path
from django.views.decorators.csrf import csrf_exempt

from apps.people.mailing import SENDER
from doubleread import urls

LINE, LINES = b"x" * 999 + b"\n", 30_000


def blocked(request, name):
    """For as long as the file `name` exists in the home."""
    gate = Path(settings.HOME, name)
    gate.with_name(f"{name}-{os.getpid()}-{time.monotonic_ns()}").touch()
    while gate.exists():
        time.sleep(0.1)
    return HttpResponse("through")


def cores(request):
    def now():
        connection.cursor().execute("SELECT 1")
        return sorted(os.sched_getaffinity(0))

    seen = {"at first": now()}
    start = time.process_time()
    while time.process_time() - start < 0.1:
        pass
    seen["when slow"] = now()
    with transaction.atomic():
        seen["writing"] = now()
    return JsonResponse(seen | {"afterwards": sorted(os.sched_getaffinity(0))})


def download(request):
    def lines():
        yield from [LINE] * LINES
        if "broken" in request.GET:
            raise ValueError

    return StreamingHttpResponse(lines())


def upload(request):
    return HttpResponse(hashlib.sha256(request.read()).hexdigest())


def mail(request):
    SENDER.submit(time.sleep, 1)
    SENDER.submit(Path(settings.HOME, "mailed").touch)
    return HttpResponse()


def crash(request):
    os._exit(1)


urlpatterns = [
    *(
        path(f"{prefix}{address}", csrf_exempt(login_not_required(view)))
        for prefix in ("", "p/books/label/")
        for address, view in {
            "blocked/<name>/": blocked,
            "cores/": cores,
            "download/": download,
            "upload/": upload,
            "mail/": mail,
            "crash/": crash,
        }.items()
    ),
    *urls.urlpatterns,
]
