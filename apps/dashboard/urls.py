from django.urls import path

from apps.dashboard import views

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.health, name="health"),
    path("p/<slug:slug>/", views.overview, name="overview"),
    path("p/<slug:slug>/items/", views.items, name="items"),
    path("p/<slug:slug>/items/<int:item_id>/", views.item, name="item"),
    path("p/<slug:slug>/settings/", views.settings, name="settings"),
]
