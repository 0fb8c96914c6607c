from django.urls import include, path, re_path

from apps.api.errors import no_such_route

_APPS = [
    "annotation",  # first, since routes are tried in order and labelling must be quickest
    "dashboard",
    "people",
    "audit.pages",
    "labels",
    "questionnaire",
    "projects",
    "archiving",
    "jobs",
    "taggers",
    "agreement",
    "adjudication",
    "quality",
    "gazetteer",
    "embeddings",
    "prompts",
    "analysis",
    "exchange",
    "releases",
    "api",
    "review",
]

urlpatterns = [
    *(path("", include(f"apps.{app}.urls")) for app in _APPS),
    # Last, because any app may add to the API.
    path("api/", include([re_path("", no_such_route)])),
]
