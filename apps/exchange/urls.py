from django.urls import path

from apps.exchange import views

urlpatterns = [
    path("p/<slug:slug>/import/", views.import_items, name="import"),
    path("p/<slug:slug>/import/roster/", views.roster, name="roster"),
    path("p/<slug:slug>/export/", views.export_items, name="export"),
]
