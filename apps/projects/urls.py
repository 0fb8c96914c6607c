from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from apps.projects import views

urlpatterns = [
    path("sign-in/", LoginView.as_view(template_name="projects/sign_in.html"), name="sign-in"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("join/<str:token>/", views.join, name="join"),
    path("new/", views.new_project, name="new-project"),
    path("p/<slug:slug>/guidelines/", views.guidelines, name="guidelines"),
    path("p/<slug:slug>/guidelines/edit/", views.edit_guidelines, name="edit-guidelines"),
    path("p/<slug:slug>/care/", views.care, name="care"),
    path("p/<slug:slug>/people/", views.people, name="people"),
    path("p/<slug:slug>/people/<int:user_id>/", views.set_roles, name="set-roles"),
    path("p/<slug:slug>/invitations/<int:invitation_id>/", views.withdraw_invitation, name="withdraw-invitation"),
]
