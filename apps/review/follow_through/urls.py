from django.urls import path

from apps.review.follow_through import views

urlpatterns = [
    path("p/<slug:slug>/follow-through/", views.show, name="follow"),
    path("p/<slug:slug>/follow-through/<int:case_id>/", views.of_case, name="follow-case"),
    path("p/<slug:slug>/follow-through/tick/", views.tick, name="follow-tick"),
    path("p/<slug:slug>/follow-through/untick/", views.untick, name="follow-untick"),
    path("p/<slug:slug>/follow-through/read/", views.read_state, name="follow-read"),
    path("p/<slug:slug>/follow-through/mail/", views.choose_mail, name="follow-mail"),
    path("p/<slug:slug>/cases/<int:case_id>/statement/", views.statement, name="case-statement"),
]
