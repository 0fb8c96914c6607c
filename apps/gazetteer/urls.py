from django.urls import path

from apps.gazetteer.views import editing, lists

urlpatterns = [
    path("p/<slug:slug>/gazetteer/", lists.inbox, name="inbox"),
    path("p/<slug:slug>/gazetteer/train/", lists.train, name="inbox-train"),
    path("p/<slug:slug>/gazetteer/check/", lists.check, name="look-for-errors"),
    path("p/<slug:slug>/gazetteer/entries/", lists.entries, name="entries"),
    path("p/<slug:slug>/gazetteer/entries/harvest/", lists.harvest, name="harvest"),
    path("p/<slug:slug>/gazetteer/entries/export/", lists.export, name="export-entries"),
    path("p/<slug:slug>/gazetteer/entries/save/", editing.save, name="save-entry"),
    path("p/<slug:slug>/gazetteer/entries/<int:entry_id>/remove/", editing.remove, name="remove-entry"),
    path("p/<slug:slug>/gazetteer/editor/", editing.editor, name="entry-editor"),
    path("p/<slug:slug>/gazetteer/preview/", editing.preview, name="preview-entry"),
    path("p/<slug:slug>/gazetteer/outcome/<int:job_id>/", editing.outcome, name="tagging-outcome"),
    path("p/<slug:slug>/gazetteer/try/", lists.try_sentence, name="try-sentence"),
    path("p/<slug:slug>/gazetteer/try/tag/", editing.trial, name="tag-sentence"),
    path("p/<slug:slug>/gazetteer/history/", lists.changes, name="changes"),
    path("p/<slug:slug>/gazetteer/history/<int:change_id>/revert/", editing.revert, name="revert-change"),
]
