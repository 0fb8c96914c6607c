from django.urls import path

from apps.analysis import views
from apps.analysis.spec import Analysis

urlpatterns = [
    path("p/<slug:slug>/analyses/", views.analysis, {"which": Analysis.RATE}, name="analyses"),
    path("p/<slug:slug>/analyses/number/", views.analysis, {"which": Analysis.NUMBER}, name="analyses-number"),
    path("p/<slug:slug>/analyses/errors/", views.analysis, {"which": Analysis.ERRORS}, name="analyses-errors"),
]
