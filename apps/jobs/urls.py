from django.urls import path

from apps.jobs import views

urlpatterns = [
    path("p/<slug:slug>/jobs/", views.jobs, name="jobs"),
    path("p/<slug:slug>/jobs/<int:job_id>/cancel/", views.cancel, name="cancel-job"),
    path("p/<slug:slug>/jobs/<int:job_id>/retry/", views.retry, name="retry-job"),
]
