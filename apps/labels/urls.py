from django.urls import path

from apps.labels import views

urlpatterns = [
    path("p/<slug:slug>/labels/", views.labels, name="labels"),
    path("p/<slug:slug>/labels/finish/", views.finish, name="labels-finish"),
    path("p/<slug:slug>/labels/<int:label_id>/", views.edit, name="labels-edit"),
    path("p/<slug:slug>/labels/<int:label_id>/move/", views.move, name="labels-move"),
    path("p/<slug:slug>/labels/<int:label_id>/retire/", views.retire, name="labels-retire"),
    path("p/<slug:slug>/labels/<int:label_id>/merge/", views.merge, name="labels-merge"),
    path("p/<slug:slug>/labels/merges/<int:merge_id>/undo/", views.undo, name="labels-undo"),
]
