from django.urls import path

from apps.embeddings import views

urlpatterns = [
    path("p/<slug:slug>/items/<int:item_id>/similar/", views.similar_items, name="similar-items"),
    path("p/<slug:slug>/taggers/refitting/", views.set_refitting, name="set-refitting"),
]
