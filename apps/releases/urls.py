from django.urls import path

from apps.releases import views

urlpatterns = [
    path("p/<slug:slug>/releases/", views.releases, name="releases"),
    path("p/<slug:slug>/releases/new/", views.new, name="releases-new"),
    path("p/<slug:slug>/releases/<int:release_id>/", views.show, name="releases-show"),
    path("p/<slug:slug>/releases/<int:release_id>/download/", views.download, name="releases-download"),
    path("p/<slug:slug>/releases/<int:release_id>/delete/", views.delete, name="releases-delete"),
]
