from django.urls import path

from apps.projects import guideline_views, oidc_views, views

urlpatterns = [
    path("join/<str:token>/", views.join, name="join"),
    path("sign-in/oidc/", oidc_views.provider_begin, name="provider-begin"),
    path("sign-in/oidc/return/", oidc_views.provider_return, name="provider-return"),
    path("people/", views.everyone, name="everyone"),
    path("new/", views.new_project, name="new-project"),
    path("p/<slug:slug>/guidelines/", guideline_views.guidelines, name="guidelines"),
    path("p/<slug:slug>/guidelines/edit/", guideline_views.edit, name="edit-guidelines"),
    path("p/<slug:slug>/guidelines/history/", guideline_views.history, name="guidelines-history"),
    path("p/<slug:slug>/guidelines/changes/", guideline_views.changes, name="guidelines-changes"),
    path("p/<slug:slug>/guidelines/read/", guideline_views.mark_read, name="guidelines-read"),
    path("p/<slug:slug>/guidelines/<int:number>/", guideline_views.revision, name="guidelines-revision"),
    path("p/<slug:slug>/guidelines/<int:number>/restore/", guideline_views.restore, name="guidelines-restore"),
    path("p/<slug:slug>/care/", views.own_limits, name="own-limits"),
    path("p/<slug:slug>/people/", views.people, name="people"),
    path("p/<slug:slug>/people/<int:user_id>/", views.set_roles, name="set-roles"),
    path("p/<slug:slug>/people/second-factor/", views.require_second_factor, name="require-second-factor"),
    path("p/<slug:slug>/invitations/<int:invitation_id>/", views.withdraw_invitation, name="withdraw-invitation"),
]
