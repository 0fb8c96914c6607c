from django.urls import path

from apps.prompts import views

urlpatterns = [
    path("p/<slug:slug>/taggers/prompt/", views.prompt, name="prompt"),
    path("p/<slug:slug>/taggers/prompt/sending/", views.sending, name="prompt-sending"),
    path("p/<slug:slug>/taggers/prompt/trial/", views.trial, name="prompt-trial"),
    path("p/<slug:slug>/taggers/prompt/<int:number>/", views.version, name="prompt-version"),
]
