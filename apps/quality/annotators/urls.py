from django.urls import path

from apps.projects.views import guidelines as not_built

urlpatterns = [
    path("p/<slug:slug>/annotators/", not_built, name="annotators"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/likely/", not_built, name="likely-label"),
]
