from django.urls import path

from apps.quality.calibration import views

urlpatterns = [
    path("p/<slug:slug>/calibration/", views.rounds, name="calibration"),
    path("p/<slug:slug>/calibration/start/", views.start, name="calibration-start"),
    path("p/<slug:slug>/calibration/<int:round_number>/", views.side_by_side, name="calibration-round"),
    path("p/<slug:slug>/calibration/<int:round_number>/end/", views.end, name="calibration-end"),
]
