from django.urls import path

from apps.exchange import views
from apps.exchange.importing import views as importing
from apps.exchange.marking import views as marking

urlpatterns = [
    path("p/<slug:slug>/import/", importing.import_items, name="import"),
    path("p/<slug:slug>/import/uploads/<int:upload_id>/", importing.preview_upload, name="import-preview"),
    path("p/<slug:slug>/import/uploads/<int:upload_id>/discard/", importing.discard_upload, name="import-discard"),
    path("p/<slug:slug>/import/<int:job_id>/undo/", importing.undo_import, name="import-undo"),
    path("p/<slug:slug>/import/forget/", importing.forget_mapping, name="import-forget"),
    path("p/<slug:slug>/import/roster/", views.roster, name="roster"),
    path("p/<slug:slug>/annotators/models/", marking.models, name="annotators-models"),
    path("p/<slug:slug>/export/", views.export_items, name="export"),
]
