from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.views import LogoutView
from django.urls import path

from apps.projects import guideline_views, views
from apps.projects.logins import account_views, sign_in_views

urlpatterns = [
    path("sign-in/", sign_in_views.SignIn.as_view(), name="sign-in"),
    path("sign-in/forgotten/", sign_in_views.forgotten, name="forgotten-password"),
    path("sign-in/oidc/", sign_in_views.provider_begin, name="provider-begin"),
    path("sign-in/oidc/return/", sign_in_views.provider_return, name="provider-return"),
    path("reset/<str:secret>/", sign_in_views.reset, name="reset-password"),
    path("account/", account_views.account, name="account"),
    path("account/email/<str:secret>/", account_views.confirm_email, name="confirm-email"),
    path("people/", account_views.everyone, name="everyone"),
    path("people/<int:person_id>/reset-link/", account_views.reset_link, name="person-reset-link"),
    path("people/<int:person_id>/administrator/", account_views.set_administrator, name="person-administrator"),
    path("sign-out/", login_not_required(LogoutView.as_view()), name="sign-out"),
    path("join/<str:token>/", views.join, name="join"),
    path("new/", views.new_project, name="new-project"),
    path("p/<slug:slug>/guidelines/", guideline_views.guidelines, name="guidelines"),
    path("p/<slug:slug>/guidelines/edit/", guideline_views.edit, name="edit-guidelines"),
    path("p/<slug:slug>/guidelines/history/", guideline_views.history, name="guidelines-history"),
    path("p/<slug:slug>/guidelines/changes/", guideline_views.changes, name="guidelines-changes"),
    path("p/<slug:slug>/guidelines/read/", guideline_views.mark_read, name="guidelines-read"),
    path("p/<slug:slug>/guidelines/<int:number>/", guideline_views.revision, name="guidelines-revision"),
    path("p/<slug:slug>/guidelines/<int:number>/restore/", guideline_views.restore, name="guidelines-restore"),
    path("p/<slug:slug>/care/", views.care, name="care"),
    path("p/<slug:slug>/people/", views.people, name="people"),
    path("p/<slug:slug>/people/<int:user_id>/", views.set_roles, name="set-roles"),
    path("p/<slug:slug>/invitations/<int:invitation_id>/", views.withdraw_invitation, name="withdraw-invitation"),
]
