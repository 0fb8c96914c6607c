from django.urls import path

from apps.agreement import views

urlpatterns = [
    path("p/<slug:slug>/agreement/", views.agreement, name="agreement"),
    path("p/<slug:slug>/agreement/headline/", views.headline, name="agreement-headline"),
]
