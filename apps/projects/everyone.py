"""The administrators' list of all people, with their roles in each project."""

from collections import defaultdict

from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render

from apps.people.access import UserRequest, require_administrator
from apps.people.models import User
from apps.people.second_factor.services import users_with_second_factor
from apps.projects.models import Member

PER_PAGE = 50


def everyone(request: UserRequest) -> HttpResponse:
    require_administrator(request.user)
    wanted = request.GET.get("q", "").replace("\0", "").strip()[:254]
    people = User.objects.exclude(kind=User.Kind.SYSTEM).filter(
        Q(username__icontains=wanted) | Q(email__icontains=wanted)
    )
    page = Paginator(people.order_by("kind", "username"), PER_PAGE).get_page(request.GET.get("page"))
    roles: dict[int, dict[str, list[str]]] = defaultdict(dict)
    members = Member.objects.filter(user__in=list(page)).order_by("project__name", "role")
    for user_id, project, role in members.values_list("user", "project__name", "role"):
        roles[user_id].setdefault(project, []).append(role)
    rows = [(person, list(roles[person.pk].items())) for person in page]
    with_second_factor = set(users_with_second_factor().values_list("pk", flat=True))
    context = {"page": page, "rows": rows, "wanted": wanted, "with_second_factor": with_second_factor}
    return render(request, "projects/everyone.html", context)
