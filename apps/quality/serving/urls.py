from django.urls import path

from apps.quality.serving import views

urlpatterns = [
    path("p/<slug:slug>/serving/", views.serving, name="serving"),
    path("p/<slug:slug>/gold/", views.gold_items, name="gold"),
    path("p/<slug:slug>/gold/add/", views.add_gold, name="gold-add"),
    path("p/<slug:slug>/gold/share/", views.set_gold_share, name="gold-share"),
    path("p/<slug:slug>/gold/<int:item_id>/", views.mark_gold, name="gold-item"),
]
