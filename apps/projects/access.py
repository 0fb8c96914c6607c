"""Who may do what. Views come through `project_view`, and services check again with `require`."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse

from apps.core.db.prepared import Prepared
from apps.core.responses import text_response
from apps.people.access import UserRequest, is_administrator
from apps.people.models import User
from apps.people.second_factor import has_second_factor
from apps.projects.models import Member, Project, Role
from apps.projects.read_only import check_request

View = Callable[..., HttpResponseBase]
# The routes that work before a project has a question, by one of the words in their names.
_WITHOUT_QUESTIONS = {
    *("questions", "settings", "people", "roles", "invitation", "factor", "limits", "guidelines", "audit", "archive"),
    *("import", "job", "jobs"),
}


class Request(UserRequest):
    """`project_view` sets `project` and `roles`."""

    project: Project
    roles: set[str]
    offers_questions: bool  # the page has links to itself for the other questions


class Gone(Http404):
    """The object that a page shows was deleted after the page was opened. The message is for the user."""


class SecondFactorNeeded(PermissionDenied):
    def __init__(self, project: Project) -> None:
        self.project = project
        super().__init__(f"“{project}” requires a second factor of its moderators. Set one up under “Your login”.")


def system_actor() -> User:
    """The actor of commands. A username cannot hold brackets, so nobody can sign up under this one."""
    defaults = {"username": "(command line)", "is_active": False, "password": "!"}
    return User.objects.get_or_create(kind=User.Kind.SYSTEM, defaults=defaults)[0]


_roles = Prepared(lambda project, user: Member.objects.filter(project=project, user=user).values_list("role"))
_project = Prepared(lambda slug: Project.objects.filter(slug=slug))


def roles_of(user: User, project: Project) -> set[str]:
    roles = {role for (role,) in _roles(project.pk, user.pk)}
    return roles | {Role.MANAGER} if is_administrator(user) else roles


def projects_of(user: User, *, being_deleted: bool = False) -> QuerySet[Project]:
    projects = Project.objects.filter(is_being_deleted=being_deleted)
    joined = Member.objects.filter(user=user).values("project")
    return projects if is_administrator(user) else projects.filter(pk__in=joined)


def may_create_projects(user: User) -> bool:
    return is_administrator(user) or Member.objects.filter(user=user, role=Role.MANAGER).exists()


def require(actor: User, project: Project, *any_of: Role) -> None:
    check_roles(roles_of(actor, project), any_of)


def check_roles(held: set[str], any_of: tuple[Role, ...]) -> None:
    if any_of and held.isdisjoint(any_of):
        raise PermissionDenied(f"This needs the {' or '.join(any_of)} role. A manager of the project can give it.")


def membership(user: User, slug: str) -> tuple[Project, set[str]]:
    """The project and the person's roles in it, or 404 for an outsider. Every page and API operation starts here."""
    project = _project.first(slug)
    roles = roles_of(user, project) if project else set()
    if not project or not roles or project.is_being_deleted:
        raise Http404
    if project.requires_second_factor and Role.MODERATOR in roles and not has_second_factor(user):
        raise SecondFactorNeeded(project)
    return project, roles


def project_view(*any_of: Role) -> Callable[[View], View]:
    """Swap the URL's slug for its project: 404 for an outsider, 403 for a member with none of the roles."""

    def decorate(view: View) -> View:
        @wraps(view)
        def authorised(request: Request, slug: str, **kwargs: Any) -> HttpResponseBase:
            try:
                request.project, request.roles = membership(request.user, slug)
            except SecondFactorNeeded as refusal:
                return _lead_to_second_factor(request, refusal)
            check_roles(request.roles, any_of)
            if request.project.is_archived and request.resolver_match:
                check_request(request.project, request.method or "", request.resolver_match.url_name or "")
            if _waits_for_questions(request):
                return _lead_to_questions(request)
            try:
                return view(request, request.project, **kwargs)
            except Gone as gone:
                if request.htmx:
                    return text_response(str(gone), status=404)
                return render(request, "projects/gone.html", {"cause": str(gone)}, status=404)

        return authorised

    return decorate


def _waits_for_questions(request: Request) -> bool:
    route = (request.resolver_match.url_name if request.resolver_match else None) or ""
    has_none = request.project.preset.has_own_questions and not request.project.question_list
    return has_none and _WITHOUT_QUESTIONS.isdisjoint(route.split("-"))


def _lead_to_questions(request: Request) -> HttpResponse:
    if request.method == "POST" or request.htmx:
        request.project.require_question()
    return render(request, "projects/no_questions.html")


def about_one_question(view: View) -> View:
    """Beneath `project_view`, for a page about one question: the one that `?question=KEY` names, or else the first.

    The first is reached by a redirect, so that the page's own forms name it. A change never falls to it by default.
    """

    @wraps(view)
    def focused(request: Request, project: Project, **kwargs: Any) -> HttpResponseBase:
        key = request.GET.get("question") or request.POST.get("question")
        if key and all(question.key != key for question in project.question_list):
            raise Gone("The project has no such question.")
        if not key and project.has_several_questions and request.method in ("GET", "HEAD"):
            query = request.GET.copy()
            query["question"] = project.question_list[0].key
            return redirect(f"{request.path}?{query.urlencode()}")
        request.project, request.offers_questions = project.about(key), project.has_several_questions
        return view(request, request.project, **kwargs)

    return focused


def question_url(route: str, project: Project, *arguments: Any) -> str:
    """The address of a page about the question in focus. A project with one question has plain addresses."""
    query = {"question": project.focus.key} if project.focus and project.has_several_questions else None
    return reverse(route, args=[project.slug, *arguments], query=query)


def _lead_to_second_factor(request: Request, refusal: SecondFactorNeeded) -> HttpResponse:
    if request.htmx:  # a redirect would replace work that has not been saved
        return text_response(str(refusal), status=403)
    unsaved = "" if request.method == "GET" else "Nothing was saved. "
    messages.warning(request, f"{unsaved}“{refusal.project}” requires a second factor of its moderators.")
    next_url = request.get_full_path() if request.method == "GET" else reverse("overview", args=[refusal.project.slug])
    return redirect(reverse("second-factor", query={"next": next_url}))
