from django.urls import include, path

_APPS = [
    "dashboard",
    "people",
    "audit.pages",
    "labels",
    "projects",
    "archiving",
    "jobs",
    "taggers",
    "annotation",
    "agreement",
    "adjudication",
    "quality",
    "gazetteer",
    "analysis",
    "review",
    "exchange",
    "releases",
    "api",
]

urlpatterns = [path("", include(f"apps.{app}.urls")) for app in _APPS]
