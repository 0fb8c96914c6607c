from django.urls import path

from apps.annotation import views
from apps.annotation.own_answers import own_answers

urlpatterns = [
    path("p/<slug:slug>/label/", views.label, name="label"),
    path("p/<slug:slug>/my-answers/", own_answers, name="own-answers"),
    path("p/<slug:slug>/label/skipped/", views.bring_back_skipped, name="bring-back-skipped"),
    path("p/<slug:slug>/label/<int:item_id>/", views.revisit, name="revisit"),
    path("p/<slug:slug>/label/<int:item_id>/answer/", views.submit, name="submit"),
    path("p/<slug:slug>/label/<int:item_id>/draft/", views.draft, name="draft"),
    path("p/<slug:slug>/label/<int:item_id>/skip/", views.skip, name="skip"),
    path("p/<slug:slug>/label/<int:item_id>/flag/", views.flag, name="flag"),
]
