from collections import Counter
from typing import Any

from django.http import StreamingHttpResponse
from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import Router, download
from apps.api.import_keys import MappingSerializer, NamesField
from apps.api.resources.jobs import JobSerializer, started
from apps.corpus.models import Item
from apps.exchange import exporting, services
from apps.exchange.importing.options import DIFFERING, KNOWN_TEXTS, MENTION_SOURCES, REPEATS, RULED_OUT, ImportOptions
from apps.exchange.selection import Selection, one_value_each
from apps.exchange.undoing import services as undoing
from apps.formats import registry
from apps.formats.conll.tags import SCHEMES
from apps.formats.dates import ORDERS
from apps.formats.records import FormatError
from apps.jobs.models import Job
from apps.projects.models import Project, Role
from apps.taggers.services import resolve_base

api = Router("files")


class FormatField(serializers.ChoiceField):
    """Its choices are filled in when it is used, so that plug-ins are not loaded at start-up."""

    def __init__(self, formats: registry.Formats, **more: Any) -> None:
        super().__init__([], **more)
        self._formats = formats

    def bind(self, field_name: str, parent: Any) -> None:
        super().bind(field_name, parent)
        self.choices = list(self._formats)

    def to_internal_value(self, data: Any) -> str:
        try:
            return self._formats.require(str(data)[:80]).name
        except FormatError as error:
            raise serializers.ValidationError(str(error).removeprefix("--format ")) from None


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField()
    encoding = serializers.CharField(required=False, help_text="Default: told from the content")
    sheet = serializers.CharField(required=False, help_text="Of a workbook with several")
    skip_bad = serializers.BooleanField(required=False, help_text="Take the good rows, and list the others")


class ImportSerializer(MappingSerializer, UploadSerializer):
    """The options are those of `doubleread import`."""

    format = FormatField(registry.READABLE, required=False)
    logins = NamesField("Names in the file that are the logins of that name")
    namesakes = NamesField("Names in the file that are other people than the logins of that name")
    date_order = serializers.ChoiceField(list(ORDERS), required=False)
    empty_is_answer = serializers.BooleanField(required=False)
    tag_names = NamesField("What numbered tags stand for")
    repeats = serializers.ChoiceField(REPEATS, required=False, help_text="Which of one person's two answers stands")
    read_as = serializers.ListField(child=serializers.CharField(), required=False, help_text="Each is SPELLING=LABEL")
    name_as = serializers.ListField(child=serializers.CharField(), required=False, help_text="Each is SPELLING=NAME")
    models = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Annotators that are models"
    )
    people = serializers.ListField(child=serializers.CharField(), required=False, help_text="Those only named like one")
    order = serializers.CharField(required=False, help_text="An ordinal scale's labels with commas, the lowest first")
    order_of = serializers.ListField(child=serializers.CharField(), required=False, help_text="Each is KEY=A,B,C")
    question = serializers.CharField(required=False, help_text="The key of the one question that the file answers")
    ruled_out = serializers.ChoiceField(RULED_OUT, required=False, help_text="Answers to a question that did not apply")
    new_mapping = serializers.BooleanField(required=False, help_text="Do not read it as an earlier file was read")
    known_texts = serializers.ChoiceField(KNOWN_TEXTS, required=False, help_text="The items of rows with a stored text")
    differing = serializers.ChoiceField(DIFFERING, required=False, help_text="Imported answers, if the file's differ")
    ignore_answers = serializers.BooleanField(required=False)
    mentions = serializers.ChoiceField(MENTION_SOURCES, required=False)
    person_column = serializers.CharField(required=False)
    roster = serializers.FileField(required=False, help_text="Replaces the project's roster first")
    roster_sheet = serializers.CharField(required=False)
    ner_base = serializers.CharField(required=False, help_text="The NER model that finds mentions")
    single_mention = serializers.BooleanField(required=False)
    max_words = serializers.IntegerField(min_value=1, max_value=10**9, required=False)
    sample = serializers.IntegerField(min_value=1, max_value=10**9, required=False)
    seed = serializers.IntegerField(min_value=0, max_value=2**31 - 1, required=False)


class ExportSerializer(serializers.Serializer):
    format = FormatField(registry.WRITABLE, default="jsonl")
    finals_only = serializers.BooleanField(default=False)
    scheme = serializers.ChoiceField(SCHEMES, required=False, help_text="Of the tags, in conll and huggingface")
    tokens_only = serializers.BooleanField(default=False, help_text="CoNLL without comment lines")
    soft_labels = serializers.BooleanField(default=False, help_text="Add vote shares and Dawid-Skene posteriors")
    traits = serializers.ListField(
        child=serializers.CharField(), default=list, help_text="Of the raters, who then get pseudonyms"
    )
    state = serializers.ListField(child=serializers.ChoiceField(Item.State.values), default=list)
    label = serializers.CharField(default="", help_text="In the final. KEY=LABEL names the question")
    annotator = serializers.CharField(default="")
    q = serializers.CharField(default="", max_length=300, help_text="Words in the text")
    meta = serializers.ListField(child=serializers.RegexField("="), default=list, help_text="KEY=VALUE")
    since = serializers.DateField(default=None)


class LossesSerializer(serializers.Serializer):
    losses = serializers.DictField(child=serializers.IntegerField())


def _export_arguments(given: dict[str, Any]) -> dict[str, Any]:
    selection = Selection(
        states=given.pop("state"),
        label=given.pop("label"),
        annotator=given.pop("annotator"),
        words=given.pop("q"),
        meta=one_value_each([each.split("=", 1) for each in given.pop("meta")]),
        since=given.pop("since"),
    )
    return given | {"selection": selection}


@api.post("imports/", Role.MANAGER, body=ImportSerializer, gives={202: JobSerializer})
def import_items(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Import a file in any format.
    The finished job says what was added, what was skipped, and why.
    """
    file = given.pop("file")
    if "ner_base" in given:
        given["ner_base"] = resolve_base(request.user, given["ner_base"])
    roster, sheet = given.pop("roster", None), given.pop("roster_sheet", None)
    if roster:
        services.import_roster(actor=request.user, project=project, content=roster, sheet=sheet)
    return started(
        services.start_import(
            actor=request.user, project=project, content=file, name=file.name, options=ImportOptions(**given)
        )
    )


@api.post("imports/<int:job_id>/undo/", Role.MANAGER, gives={202: JobSerializer})
def undo_import(request: Request, project: Project, job_id: int) -> Response:
    """Undo an import on which nobody has worked."""
    job = get_object_or_404(Job, project=project, name="import", pk=job_id)
    return started(undoing.start_undo(actor=request.user, project=project, job=job))


@api.get("export/", Role.MANAGER, query=ExportSerializer, gives={(200, "*/*"): bytes}, per_question=True)
def export_items(request: Request, project: Project, given: dict[str, Any]) -> StreamingHttpResponse:
    """The items as a file, streamed.
    With `question`, it holds only the answers to that one.
    """
    format = registry.WRITABLE[given["format"]]
    chunks = exporting.export(actor=request.user, project=project, notes=Counter(), **_export_arguments(given))
    return download(chunks, f"{project.slug}.{format.extension}", format.content_type)


@api.get("export/losses/", Role.MANAGER, query=ExportSerializer, gives={200: LossesSerializer}, per_question=True)
def count_export_losses(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """What such an export would leave out or change."""
    return Response({"losses": exporting.losses(actor=request.user, project=project, **_export_arguments(given))})


@api.get("export/label-studio-config/", Role.MANAGER, gives={(200, "application/xml"): bytes}, per_question=True)
def get_label_studio_config(request: Request, project: Project) -> StreamingHttpResponse:
    """The labelling config that fits the Label Studio export."""
    config = exporting.label_studio_config(actor=request.user, project=project)
    return download(iter([config.encode()]), f"{project.slug}-config.xml", "application/xml; charset=utf-8")
