from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import STAFF, Router, download, page
from apps.api.resources.files import UploadSerializer
from apps.api.resources.jobs import JobSerializer, started
from apps.formats.gazetteer import EntryRow
from apps.gazetteer import conflicts
from apps.gazetteer.matching import ALWAYS, HINT, NEVER
from apps.gazetteer.models import IN_FORCE, Change, Entry
from apps.gazetteer.services import changes, files, tagging
from apps.projects.models import Project

api = Router("gazetteer")


class NewEntrySerializer(serializers.Serializer):
    text = serializers.CharField()
    label = serializers.CharField(default="", allow_blank=True, help_text="A “never” entry can do without")
    mode = serializers.ChoiceField([HINT, ALWAYS, NEVER], default=HINT)
    context = serializers.CharField(default="", allow_blank=True, help_text="Words, one of which must be near")


class EntrySerializer(NewEntrySerializer):
    id = serializers.IntegerField()
    overruled_by = serializers.IntegerField(allow_null=True, help_text="The entry that leaves this one without effect")


class EntryQuerySerializer(serializers.Serializer):
    q = serializers.CharField(required=False, max_length=300, help_text="Part of the name")


class ChangeSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    title = serializers.CharField()
    author = serializers.CharField()
    at = serializers.DateTimeField()


def _serialized(project: Project, entries: list[Entry]) -> Any:
    pairs = zip(entries, conflicts.overruled(project, entries), strict=True)
    return EntrySerializer([vars(entry) | {"overruled_by": by and by.pk} for entry, by in pairs], many=True).data


def _changed(request: Request, change: Change | None) -> Response:
    if change is None:
        return Response(status=204)
    tagging.start_retagging(actor=request.user, change=change)
    return Response(ChangeSerializer(change).data)


@api.get("gazetteer/entries/", *STAFF, query=EntryQuerySerializer, lists=EntrySerializer)
def list_entries(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """The gazetteer's entries."""
    changes.require_editor(request.user, project)
    entries = Entry.objects.filter(IN_FORCE, project=project)
    if "q" in given:
        entries = entries.filter(folded__contains=" ".join(given["q"].casefold().split()))
    return page(request, entries, lambda rows: _serialized(project, list(rows)))


@api.post("gazetteer/entries/", *STAFF, body=NewEntrySerializer, gives={200: ChangeSerializer, 204: None})
def save_entry(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Save an entry, and re-tag the items that hold its name.
    It replaces any entry that contradicts it, which the change's title names.
    204 means that the gazetteer says this already.
    """
    return _changed(request, changes.save_entry(actor=request.user, project=project, row=EntryRow(**given)))


@api.delete("gazetteer/entries/<int:entry_id>/", *STAFF, gives={200: ChangeSerializer, 204: None})
def remove_entry(request: Request, project: Project, entry_id: int) -> Response:
    """Remove an entry."""
    entry = get_object_or_404(Entry, project=project, pk=entry_id)
    return _changed(request, changes.remove_entry(actor=request.user, project=project, entry=entry))


@api.get("gazetteer/changes/", *STAFF, lists=ChangeSerializer)
def list_changes(request: Request, project: Project) -> Response:
    """The gazetteer's history, oldest first."""
    rows = Change.objects.filter(project=project).select_related("author")
    return page(request, rows, lambda shown: ChangeSerializer(shown, many=True).data)


@api.post("gazetteer/changes/<int:change_id>/revert/", *STAFF, gives={200: ChangeSerializer})
def revert_change(request: Request, project: Project, change_id: int) -> Response:
    """Take a change back."""
    change = get_object_or_404(Change, project=project, pk=change_id)
    return _changed(request, changes.revert(actor=request.user, change=change)[0])


@api.get("gazetteer/file/", *STAFF, gives={(200, "text/csv"): bytes})
def export_entries(request: Request, project: Project) -> StreamingHttpResponse:
    """The gazetteer as CSV."""
    changes.require_editor(request.user, project)
    chunks = files.export(actor=request.user, project=project)
    return download(chunks, f"{project.slug}-gazetteer.csv", "text/csv; charset=utf-8")


@api.post("gazetteer/file/", *STAFF, body=UploadSerializer, gives={202: JobSerializer})
def import_entries(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Import entries from a file."""
    file = given.pop("file")
    return started(
        files.start_import(actor=request.user, project=project, content=file, name=file.name, then_retag=True, **given)
    )
