from django.urls import path

from apps.workspace import views
from apps.workspace.archive import views as archive_views
from apps.workspace.audit import views as audit_views
from apps.workspace.labels import views as label_views

urlpatterns = [
    path("", views.home, name="home"),
    path("healthz", views.health, name="health"),
    path("p/<slug:slug>/", views.overview, name="overview"),
    path("p/<slug:slug>/items/", views.items, name="items"),
    path("p/<slug:slug>/items/<int:item_id>/", views.item, name="item"),
    path("p/<slug:slug>/settings/", views.settings, name="settings"),
    path("p/<slug:slug>/archive/", archive_views.archive, name="archive"),
    path("p/<slug:slug>/archive/delete/", archive_views.delete, name="archive-delete"),
    path("deleting/<int:project_id>/", archive_views.finish, name="archive-finish"),
    path("p/<slug:slug>/audit/", audit_views.log, name="audit"),
    path("p/<slug:slug>/audit/export/", audit_views.export, name="audit-export"),
    path("p/<slug:slug>/audit/jobs/<int:job_id>/", audit_views.job, name="audit-job"),
    path("p/<slug:slug>/labels/", label_views.labels, name="labels"),
    path("p/<slug:slug>/labels/finish/", label_views.finish, name="labels-finish"),
    path("p/<slug:slug>/labels/<int:label_id>/", label_views.edit, name="labels-edit"),
    path("p/<slug:slug>/labels/<int:label_id>/move/", label_views.move, name="labels-move"),
    path("p/<slug:slug>/labels/<int:label_id>/retire/", label_views.retire, name="labels-retire"),
    path("p/<slug:slug>/labels/<int:label_id>/merge/", label_views.merge, name="labels-merge"),
    path("p/<slug:slug>/labels/merges/<int:merge_id>/undo/", label_views.undo, name="labels-undo"),
]
