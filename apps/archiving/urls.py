from django.urls import path

from apps.archiving import views

urlpatterns = [
    path("p/<slug:slug>/archive/", views.archive, name="archive"),
    path("p/<slug:slug>/archive/delete/", views.delete, name="archive-delete"),
    path("deleting/<int:project_id>/", views.finish, name="archive-finish"),
]
