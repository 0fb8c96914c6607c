from django.urls import path

from apps.review.cases import urls as cases
from apps.review.cases.views import erasing
from apps.review.setup import urls as setup

urlpatterns = [
    *setup.urlpatterns,
    *cases.urlpatterns,
    path("p/<slug:slug>/oversight/export/erased/", erasing.measures, name="erased-measures"),
]
