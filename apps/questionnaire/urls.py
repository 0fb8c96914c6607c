from django.urls import path

from apps.questionnaire import views

urlpatterns = [
    path("p/<slug:slug>/questions/", views.questions, name="questions"),
    path("p/<slug:slug>/questions/new/", views.edit, name="questions-new"),
    path("p/<slug:slug>/questions/file/", views.download, name="questions-download"),
    path("p/<slug:slug>/questions/<int:question_id>/", views.edit, name="questions-edit"),
    path("p/<slug:slug>/questions/<int:question_id>/move/", views.move, name="questions-move"),
    path("p/<slug:slug>/questions/<int:question_id>/retire/", views.retire, name="questions-retire"),
    path("p/<slug:slug>/questions/<int:question_id>/delete/", views.delete, name="questions-delete"),
]
