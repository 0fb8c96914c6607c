from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from apps.api.base import Router, page
from apps.api.resources.questions import NewQuestionSerializer
from apps.archiving import services as archiving
from apps.core.errors import Refused
from apps.dashboard.services import change_settings
from apps.labels import editing as labels
from apps.people.access import is_administrator
from apps.people.links import link_to_pass_on
from apps.projects.access import projects_of, roles_of
from apps.projects.models import Layout, Markdown, Member, Project, Role
from apps.projects.presets import PRESETS
from apps.projects.services import guidelines, people, projects
from apps.questions.label_set import scale_order
from apps.questions.models import Label, Question, Scale

api = Router("projects")
_SETTINGS = (
    "name",
    "readings",
    "overlap_percent",
    "unassisted_percent",
    "shown_meta",
    "labels_from_imports",
    "is_harmful",
    "parts_layout",
    "markdown",
)


class MeSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    username = serializers.CharField()
    is_administrator = serializers.BooleanField()


class LabelSerializer(serializers.ModelSerializer):
    class Meta:
        model = Label
        fields = ("name", "description", "set_apart", "is_retired")


class ProjectSummarySerializer(serializers.ModelSerializer):
    scale = serializers.SerializerMethodField(help_text="Null in a project with several questions")

    class Meta:
        model = Project
        fields = ("slug", "name", "task", "scale", "created_at", "is_archived")

    @extend_schema_field(serializers.ChoiceField(Scale.choices, allow_null=True))
    def get_scale(self, project: Project) -> str | None:
        return self.context["scales"].get(project.pk, Scale.NOMINAL)


class ProjectSerializer(ProjectSummarySerializer):
    labels = serializers.SerializerMethodField(help_text="With several questions, of the one that `question` names")
    roles = serializers.SerializerMethodField(help_text="The caller's")
    is_order_confirmed = serializers.SerializerMethodField(help_text="False: an ordinal scale awaits `label_order`")

    class Meta:
        model = Project
        fields = (
            "slug",
            "task",
            "scale",
            "created_at",
            "is_archived",
            *_SETTINGS,
            "requires_second_factor",
            "labels",
            "is_order_confirmed",
            "guidelines",
            "guidelines_revision",
            "roles",
        )

    @extend_schema_field(serializers.ChoiceField(Scale.choices, allow_null=True))
    def get_scale(self, project: Project) -> str | None:
        if project.has_several_questions and not project.focus:
            return None
        return project.question.scale if project.question_list else Scale.NOMINAL

    @extend_schema_field(LabelSerializer(many=True))
    def get_labels(self, project: Project) -> Any:
        has_one = project.focus or len(project.question_list) == 1
        return LabelSerializer(project.question.label_list if has_one else [], many=True).data

    def get_is_order_confirmed(self, project: Project) -> bool:
        return all(
            scale_order(question) is not None for question in project.question_list if project.focus in (None, question)
        )

    def get_roles(self, project: Project) -> list[str]:
        return sorted(roles_of(self.context["user"], project))


class NewProjectSerializer(serializers.Serializer):
    slug = serializers.RegexField("^[A-Za-z0-9_-]+$", max_length=80)
    task = serializers.ChoiceField([str(task) for task in PRESETS], required=False, help_text="Or `questions`")
    questions = NewQuestionSerializer(many=True, required=False, help_text="After those of the task, if there is one")
    follow_up = serializers.BooleanField(required=False, help_text="rhetoric: the telling words too; address: a note")
    name = serializers.CharField(max_length=120, required=False)
    labels = serializers.ListField(child=serializers.CharField(), required=False, help_text="Default: from imports")
    scale = serializers.ChoiceField(Scale.values, required=False)
    readings = serializers.IntegerField(min_value=1, max_value=projects.MAX_READINGS, required=False)
    parts_layout = serializers.ChoiceField(Layout.values, required=False)
    markdown = serializers.ChoiceField(Markdown.values, required=False)

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if given.keys().isdisjoint(("task", "questions")):
            raise serializers.ValidationError({"task": "This field is required, unless `questions` is given."})
        return given


class ProjectChangeSerializer(serializers.Serializer):
    name = serializers.CharField(max_length=120, required=False)
    readings = serializers.IntegerField(min_value=1, max_value=projects.MAX_READINGS, required=False)
    overlap_percent = serializers.IntegerField(min_value=0, max_value=100, required=False)
    unassisted_percent = serializers.IntegerField(min_value=0, max_value=100, required=False)
    shown_meta = serializers.ListField(child=serializers.CharField(), required=False)
    labels_from_imports = serializers.BooleanField(required=False)
    is_harmful = serializers.BooleanField(required=False)
    parts_layout = serializers.ChoiceField(Layout.values, required=False)
    markdown = serializers.ChoiceField(Markdown.values, required=False)
    requires_second_factor = serializers.BooleanField(required=False, help_text="Of moderators, for tokens too")
    guidelines = serializers.CharField(required=False, allow_blank=True, help_text="Markdown; makes a new revision")
    new_labels = serializers.ListField(child=serializers.CharField(), required=False)
    label_order = serializers.ListField(
        child=serializers.CharField(), required=False, help_text="Every label of an ordinal scale, lowest first"
    )
    is_archived = serializers.BooleanField(required=False, help_text="An archived project refuses every other change")


class DeletionSerializer(serializers.Serializer):
    confirm = serializers.CharField(help_text="The project's slug, again")
    even_if_used = serializers.BooleanField(default=False, help_text="Though another project uses its classifier")


class RolesSerializer(serializers.Serializer):
    roles = serializers.ListField(child=serializers.ChoiceField(Role.values))


class MemberSerializer(RolesSerializer):
    id = serializers.IntegerField()
    username = serializers.CharField()


class NewInvitationSerializer(RolesSerializer):
    days = serializers.IntegerField(min_value=1, max_value=people.MAX_INVITATION_DAYS, required=False)
    note = serializers.CharField(max_length=120, required=False, allow_blank=True)
    claims = serializers.CharField(required=False, help_text="Their name in imported files, whose work becomes theirs")


class InvitationSerializer(serializers.Serializer):
    link = serializers.CharField(help_text="Works once")


def _shown(request: Request, project: Project, status: int = 200) -> Response:
    return Response(ProjectSerializer(project, context={"user": request.user}).data, status)


@api.get("/me/", gives={200: MeSerializer})
def get_me(request: Request) -> Response:
    """Whose token this is."""
    user = request.user
    return Response({"id": user.pk, "username": user.username, "is_administrator": is_administrator(user)})


@api.get("/projects/", lists=ProjectSummarySerializer)
def list_projects(request: Request) -> Response:
    """The caller's projects."""

    def summaries(rows: Sequence[Project]) -> Any:
        scales: dict[int, str | None] = {}
        for project, scale in Question.objects.filter(project__in=rows).values_list("project", "scale"):
            scales[project] = None if project in scales else scale
        return ProjectSummarySerializer(rows, many=True, context={"scales": scales}).data

    return page(request, projects_of(request.user), summaries)


@api.post("/projects/", body=NewProjectSerializer, gives={201: ProjectSerializer})
def create_project(request: Request, given: dict[str, Any]) -> Response:
    """Create a project.
    For an administrator, or a manager of any project.
    """
    return _shown(request, projects.create_project(actor=request.user, **given), 201)


@api.get("", gives={200: ProjectSerializer}, per_question=True)
def get_project(request: Request, project: Project) -> Response:
    """A project, with its labels and guidelines."""
    return _shown(request, project)


@api.patch("", Role.MANAGER, body=ProjectChangeSerializer, gives={200: ProjectSerializer}, per_question=True)
def change_project(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Change settings or guidelines, add labels, or archive the project or bring it back."""
    if given.get("is_archived") is False:
        archiving.set_archived(actor=request.user, project=project, is_archived=False)
    if given.keys() - {"is_archived"}:
        project.require_not_archived()
    with transaction.atomic():
        if "new_labels" in given:
            labels.add_labels(actor=request.user, project=project, names=given["new_labels"])
        if "label_order" in given:
            labels.confirm_order(actor=request.user, project=project, names=given["label_order"])
        if "requires_second_factor" in given:
            is_required = given["requires_second_factor"]
            people.set_second_factor_required(actor=request.user, project=project, is_required=is_required)
        if "guidelines" in given:
            guidelines.write_guidelines(actor=request.user, project=project, text=given["guidelines"])
    if given.keys() & set(_SETTINGS):
        settings = {name: given.get(name, getattr(project, name)) for name in _SETTINGS}
        change_settings(actor=request.user, project=project, **settings)
    if given.get("is_archived"):
        archiving.set_archived(actor=request.user, project=project, is_archived=True)
    return _shown(request, project)


@api.delete("", Role.MANAGER, query=DeletionSerializer, gives={204: None, 202: None})
def delete_project(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Delete a project and everything in it, for good.
    With 202 it is closed to everyone, and a worker deletes the rest.
    """
    if (dependents := archiving.dependents(project)) and not given["even_if_used"]:
        raise Refused(f"Nothing was deleted. {' '.join(dependents)} Add even_if_used=true to go ahead.")
    is_gone = archiving.delete_project(actor=request.user, project=project, typed=given["confirm"])
    return Response(status=204 if is_gone else 202)


def _members(project: Project, users: Any) -> list[dict[str, Any]]:
    held: dict[int, list[str]] = {user.pk: [] for user in users}
    for member in Member.objects.filter(project=project, user__in=users).order_by("role"):
        held[member.user_id].append(member.role)
    return [{"id": user.pk, "username": user.username, "roles": held[user.pk]} for user in users]


@api.get("members/", Role.MANAGER, lists=MemberSerializer)
def list_members(request: Request, project: Project) -> Response:
    """The project's people and their roles."""
    return page(request, people.members_of(project), lambda users: _members(project, users))


@api.put("members/<int:user_id>/", Role.MANAGER, body=RolesSerializer, gives={200: MemberSerializer})
def set_roles(request: Request, project: Project, user_id: int, given: dict[str, Any]) -> Response:
    """Set a member's roles.
    With none, they leave and their annotations stay. Newcomers join by invitation.
    """
    user = request.user if user_id == request.user.pk else get_object_or_404(people.members_of(project), pk=user_id)
    people.set_roles(actor=request.user, project=project, user=user, roles=given["roles"])
    return Response(_members(project, [user])[0])


@api.post("invitations/", Role.MANAGER, body=NewInvitationSerializer, gives={201: InvitationSerializer})
def invite(request: Request, project: Project, given: dict[str, Any]) -> Response:
    """Make a link with which one person joins."""
    token = people.invite(actor=request.user, project=project, **given)
    return Response({"link": link_to_pass_on(request, "join", token)}, 201)
