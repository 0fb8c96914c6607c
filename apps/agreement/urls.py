from django.urls import path

from apps.agreement import views

urlpatterns = [
    path("p/<slug:slug>/agreement/", views.agreement, name="agreement"),
    path("p/<slug:slug>/agreement/labels/", views.labels, name="agreement-labels"),
    path("p/<slug:slug>/agreement/pairs/", views.pairs, name="agreement-pairs"),
    path("p/<slug:slug>/agreement/groups/", views.groups, name="agreement-groups"),
    path("p/<slug:slug>/agreement/time/", views.over_time, name="agreement-time"),
    path("p/<slug:slug>/agreement/anchoring/", views.anchoring_page, name="agreement-anchoring"),
    path("p/<slug:slug>/agreement/headline/", views.headline, name="agreement-headline"),
]
