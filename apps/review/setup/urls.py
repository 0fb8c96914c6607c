from django.urls import path

from apps.review.setup import views

urlpatterns = [
    path("p/<slug:slug>/setup/", views.data, name="setup-data"),
    path("p/<slug:slug>/setup/empty/", views.empty, name="setup-empty"),
    path("p/<slug:slug>/setup/keeping/", views.keeping, name="setup-keeping"),
    path("p/<slug:slug>/setup/topics/", views.topics, name="setup-topics"),
    path("p/<slug:slug>/setup/fit/", views.fit, name="setup-fit"),
    path("p/<slug:slug>/setup/evaluation/", views.evaluation, name="setup-evaluation"),
    path("p/<slug:slug>/setup/propose/", views.propose, name="setup-propose"),
    path("p/<slug:slug>/setup/rhetoric/", views.rhetoric, name="setup-rhetoric"),
    path("p/<slug:slug>/setup/rhetoric/link/", views.link, name="setup-link"),
]
