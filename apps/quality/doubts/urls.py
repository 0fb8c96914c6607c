from django.urls import path

from apps.quality.doubts import views

urlpatterns = [
    path("p/<slug:slug>/doubts/", views.doubts, name="doubts"),
    path("p/<slug:slug>/doubts/search/", views.search, name="doubts-search"),
    path("p/<slug:slug>/doubts/<int:item_id>/dismiss/", views.dismiss, name="doubts-dismiss"),
]
