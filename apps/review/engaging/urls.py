from django.urls import path

from apps.review.engaging import views

urlpatterns = [
    path("p/<slug:slug>/cases/<int:case_id>/engagement/", views.show, name="case-engagement"),
    path("p/<slug:slug>/cases/<int:case_id>/engagement/take/", views.take, name="case-engagement-take"),
    path("p/<slug:slug>/cases/<int:case_id>/engagement/log/", views.log, name="case-engagement-log"),
    path("p/<slug:slug>/cases/<int:case_id>/engagement/end/", views.end, name="case-engagement-end"),
    path("p/<slug:slug>/rules/replies/", views.team_replies, name="replies"),
]
