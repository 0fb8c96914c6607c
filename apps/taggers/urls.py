from django.urls import path

from apps.taggers import views

urlpatterns = [
    path("p/<slug:slug>/taggers/", views.taggers, name="taggers"),
    path("p/<slug:slug>/taggers/prelabel/", views.prelabel, name="prelabel"),
    path("p/<slug:slug>/taggers/shown/", views.show, name="taggers-shown"),
    path("p/<slug:slug>/taggers/delete/", views.delete, name="taggers-delete"),
    path("p/<slug:slug>/taggers/compare/", views.compare, name="compare-versions"),
    path("p/<slug:slug>/taggers/<int:number>/", views.version, name="version"),
    path("p/<slug:slug>/taggers/<int:number>/activate/", views.activate, name="activate-version"),
]
