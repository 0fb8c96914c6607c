from django.urls import path

from apps.review.reports import views

urlpatterns = [
    path("p/<slug:slug>/setup/server/", views.server, name="setup-server"),
    path("p/<slug:slug>/server/pull/", views.pull, name="server-pull"),
    path("p/<slug:slug>/server/rules/", views.take_rules, name="server-rules"),
    path("p/<slug:slug>/server/jobs/<int:job_id>/", views.wait, name="server-job"),
    path("p/<slug:slug>/cases/fetch/", views.fetch_and_open, name="case-fetch"),
    path("p/<slug:slug>/cases/<int:case_id>/timeline/", views.fetch_timeline, name="case-timeline"),
    path("p/<slug:slug>/cases/<int:case_id>/reports/dismiss/", views.dismiss, name="case-dismiss-reports"),
]
