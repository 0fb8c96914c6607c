from collections import defaultdict
from urllib.parse import urlsplit

from allauth.account.utils import perform_login
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.people.access import require_administrator
from apps.people.links import link_to_pass_on
from apps.people.models import User
from apps.people.second_factor import users_with_second_factor
from apps.projects.access import Gone, Request, may_create_projects, project_view, projects_of, roles_of
from apps.projects.exposure_limits import read_today
from apps.projects.forms import InvitationForm, NewProjectForm, OwnLimitsForm, SignUpForm, refusals_shown_on
from apps.projects.models import Invitation, Member, Project, Role
from apps.projects.presets import PRESETS
from apps.projects.services import people as people_services
from apps.projects.services import projects as project_services


def new_project(request: Request) -> HttpResponse:
    if not may_create_projects(request.user):
        raise PermissionDenied("Only an administrator or a manager can create a project.")
    form = NewProjectForm(request.POST or None)
    # If the first reply was lost, the person may not know that the project exists.
    if form.is_valid() and projects_of(request.user).filter(name=form.cleaned_data["name"]).exists():
        form.add_error("name", "You already have a project of this name. Open it under Projects, or choose another.")
    if form.is_valid():
        with refusals_shown_on(form):
            project = project_services.create_project(actor=request.user, slug=form.free_slug(), **form.cleaned_data)
            if project.preset.creator_roles:
                roles = [Role.MANAGER, *project.preset.creator_roles]
                people_services.set_roles(actor=request.user, project=project, user=request.user, roles=roles)
            return redirect("questions" if project.preset.has_own_questions else "overview", project.slug)
    return render(request, "projects/new.html", {"form": form, "presets": PRESETS.items()})


def everyone(request: Request) -> HttpResponse:
    """The administrators' list of all people, with their roles in each project."""
    require_administrator(request.user)
    wanted = request.GET.get("q", "").replace("\0", "").strip()[:254]
    people = User.objects.exclude(kind=User.Kind.SYSTEM).filter(
        Q(username__icontains=wanted) | Q(email__icontains=wanted)
    )
    page = Paginator(people.order_by("kind", "username"), 50).get_page(request.GET.get("page"))
    roles: dict[int, dict[str, list[str]]] = defaultdict(dict)
    members = Member.objects.filter(user__in=list(page)).order_by("project__name", "role")
    for user_id, project, role in members.values_list("user", "project__name", "role"):
        roles[user_id].setdefault(project, []).append(role)
    rows = [(person, list(roles[person.pk].items())) for person in page]
    with_second_factor = set(users_with_second_factor().values_list("pk", flat=True))
    context = {"page": page, "rows": rows, "wanted": wanted, "with_second_factor": with_second_factor}
    return render(request, "projects/everyone.html", context)


@never_cache
@project_view(Role.MANAGER)
def people(request: Request, project: Project) -> HttpResponse:
    form = InvitationForm(project, request.POST or None, role=request.GET.get("role", ""))
    link = days = None
    if form.is_valid():
        with refusals_shown_on(form):
            token = people_services.invite(actor=request.user, project=project, **form.cleaned_data)
            link, days = link_to_pass_on(request, "join", token), form.cleaned_data["days"]
            form = InvitationForm(project)
    # An administrator is listed without being a member, so as to be able to take a role.
    members: dict[User, list[str]] = defaultdict(list, {request.user: []})
    for member in Member.objects.filter(project=project).select_related("user").order_by("user__username", "role"):
        members[member.user].append(member.role)
    unused = people_services.unused_invitations().filter(project=project)
    context = {
        "form": form,
        "link": link,
        "is_local": bool(link) and urlsplit(link).hostname in ("127.0.0.1", "localhost", "::1"),
        "days": days,
        "members": list(members.items()),
        "without_second_factor": people_services.moderators_without_second_factor(project),
        "all_roles": project.offered_roles,
        "invitations": unused.select_related("claims").order_by("-expires_at"),
    }
    return render(request, "projects/people.html", context)


@project_view(Role.MANAGER)
@require_POST
def set_roles(request: Request, project: Project, user_id: int) -> HttpResponse:
    user = get_object_or_404(User, pk=user_id)
    held = ",".join(sorted(Member.objects.filter(project=project, user=user).values_list("role", flat=True)))
    if user != request.user and not held:
        raise Gone("Nothing was saved: that person is not in the project. They can join again by an invitation.")
    roles = request.POST.getlist("roles")
    # Or a page that was left open would give back a role that another manager has taken away.
    if held not in (request.POST.get("held", held), ",".join(sorted(roles))):
        raise Refused(f"Nothing was saved: the roles of {user} were changed meanwhile, to {held or 'none'}.")
    people_services.set_roles(actor=request.user, project=project, user=user, roles=roles)
    messages.success(request, f"Roles of {user} saved." if roles else f"{user} has left; their annotations stay.")
    return redirect("people", project.slug) if Role.MANAGER in roles_of(request.user, project) else redirect("home")


@project_view(Role.MANAGER)
@require_POST
def require_second_factor(request: Request, project: Project) -> HttpResponse:
    if (wanted := request.POST.get("required")) in ("yes", "no"):
        people_services.set_second_factor_required(actor=request.user, project=project, is_required=wanted == "yes")
        messages.success(
            request, f"A second factor is {'required of' if wanted == 'yes' else 'optional for'} moderators."
        )
    return redirect("people", project.slug)


@project_view(Role.MANAGER)
@require_POST
def withdraw_invitation(request: Request, project: Project, invitation_id: int) -> HttpResponse:
    if not (invitation := Invitation.objects.filter(project=project, pk=invitation_id).first()):
        raise Gone("That link had already been used or withdrawn. Whoever used it is among the members.")
    people_services.withdraw_invitation(actor=request.user, project=project, invitation_id=invitation.pk)
    messages.success(request, "The link no longer works.")
    return redirect("people", project.slug)


@project_view()
def own_limits(request: Request, project: Project) -> HttpResponse:
    user = request.user
    form = OwnLimitsForm(
        request.POST or None, initial={"daily_limit": user.daily_limit, "break_minutes": user.break_minutes}
    )
    if form.is_valid():
        people_services.set_own_limits(actor=user, **form.cleaned_data)
        messages.success(request, "Your limits are saved.")
        return redirect("own-limits", project.slug)
    return render(request, "projects/own_limits.html", {"form": form, "read_today": read_today(user)})


@login_not_required
def join(request: Request, token: str) -> HttpResponse:
    invitation = people_services.find_invitation(token)
    if invitation is None:
        return render(request, "projects/link_spent.html", status=404)
    # The first administrator is always a new login, never a demo login that happens to be signed in.
    as_self = request.user.is_authenticated and invitation.project is not None
    form = None if as_self else SignUpForm(invitation, request.POST or None)
    if request.method == "POST" and (form is None or form.is_valid()):
        user = form.save(commit=False) if form else request.user
        try:
            people_services.accept_invitation(actor=user, invitation=invitation)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return redirect("join", token)
        return redirect("home") if as_self else perform_login(request, user)
    provider = settings.OIDC_NAME if form and invitation.project else ""
    context = {"invitation": invitation, "form": form, "provider": provider, "token": token}
    return render(request, "projects/join.html", context)
