from django.urls import include, path

_APPS = [
    "workspace",
    "projects",
    "jobs",
    "taggers",
    "annotation",
    "agreement",
    "adjudication",
    "gazetteer",
    "review",
    "exchange",
]

urlpatterns = [path("", include(f"apps.{app}.urls")) for app in _APPS]
