from django.urls import path

from apps.projects.views import guidelines as not_built

urlpatterns = [
    path("p/<slug:slug>/gold/", not_built, name="gold"),
    path("p/<slug:slug>/serving/", not_built, name="serving"),
]
