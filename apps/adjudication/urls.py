from django.urls import path

from apps.adjudication import views
from apps.adjudication.rules import views as rules

urlpatterns = [
    path("p/<slug:slug>/adjudicate/", views.queue, name="adjudicate"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/", views.adjudicate, name="adjudicate-item"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/next/", views.following, name="adjudicate-next"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/rule/", views.rule, name="rule"),
    path("p/<slug:slug>/adjudicate/<int:item_id>/draft/", views.draft, name="ruling-draft"),
    path("p/<slug:slug>/items/<int:item_id>/reopen/", views.reopen, name="reopen"),
    path("p/<slug:slug>/items/<int:item_id>/send-back/", views.send_back, name="send-back"),
    path("p/<slug:slug>/disputes/", views.dispute_list, name="disputes"),
    path("p/<slug:slug>/settle/", rules.settle, name="settle"),
    path("p/<slug:slug>/settle/preview/", rules.start_preview, name="settle-preview"),
    path("p/<slug:slug>/settle/apply/", rules.apply, name="settle-apply"),
    path("p/<slug:slug>/settle/<int:number>/undo/", rules.undo, name="settle-undo"),
    path("p/<slug:slug>/discussions/", views.discussions, name="discussions"),
    path("p/<slug:slug>/discussions/<int:item_id>/", views.discussion, name="discussion"),
]
