from django.urls import path

from apps.projects.views import guidelines as not_built

urlpatterns = [
    path("p/<slug:slug>/analyses/", not_built, name="analyses"),
]
