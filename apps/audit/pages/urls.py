from django.urls import path

from apps.audit.pages import views

urlpatterns = [
    path("p/<slug:slug>/audit/", views.log, name="audit"),
    path("p/<slug:slug>/audit/export/", views.export, name="audit-export"),
    path("p/<slug:slug>/audit/jobs/<int:job_id>/", views.job, name="audit-job"),
]
