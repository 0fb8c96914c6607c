from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.cases import exports, queries
from apps.review.cases.views.case import case_or_404
from apps.review.data.erasing import erase_account
from apps.review.forms import name_in
from apps.review.models import Account, Post


@review_view(Role.MODERATOR, Role.MANAGER)
@never_cache
def from_case(request: Request, project: Project, case_id: int) -> HttpResponse:
    account = case_or_404(project, case_id).account
    return _ask_then_erase(request, project, account, str(account))


@review_view(Role.MODERATOR, Role.MANAGER)
@never_cache
def by_name(request: Request, project: Project) -> HttpResponse:
    if request.method != "POST":
        return redirect("oversight", project.slug)
    name = name_in(request)
    return _ask_then_erase(request, project, queries.account_named(project, name), name)


def _ask_then_erase(request: Request, project: Project, account: Account | None, name: str) -> HttpResponse:
    """An unknown name is treated like a known one, or this page would tell who is on a seed list."""
    if request.POST.get("confirmed"):
        with transaction.atomic():
            account = account or Account.objects.create(project=project, key=name.removeprefix("@"))
            erase_account(actor=request.user, project=project, account=account)
        messages.success(request, "The account is erased, and will not be imported again.")
        return redirect("review-queue" if Role.MODERATOR in request.roles else "oversight", project.slug)
    stood = list(exports.once_stood(project).filter(case__account=account)) if account else []
    context = {
        "name": name,
        "posts": Post.objects.filter(account=account).count() if account else 0,
        "measure": next((decision for decision in stood if decision.is_in_force), None),
        "was_exported": bool(stood),
    }
    return render(request, "review/cases/erase.html", context)
