from django.urls import path

from apps.api.removal import views

urlpatterns = [path("people/<int:person_id>/remove/", views.remove, name="person-remove")]
