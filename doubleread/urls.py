from django.urls import include, path

_APPS = [
    "workspace",
    "projects",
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
    "exchange.releases",
    "api",
    "api.removal",
]

urlpatterns = [path("", include(f"apps.{app}.urls")) for app in _APPS]
