from django.urls import path

from apps.quality.annotators import views

urlpatterns = [
    path("p/<slug:slug>/annotators/", views.everyone, name="annotators"),
    path("p/<slug:slug>/annotators/<int:user_id>/", views.person, name="annotators-person"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/likely/", views.likely_label, name="likely-label"),
]
