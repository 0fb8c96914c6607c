from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from apps.archiving.scrubbing import copies
from apps.core.wording import counted, joined
from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.cases import exports
from apps.review.cases.views.case import case_or_404
from apps.review.data import erasing, erasure_requests, scrubbing
from apps.review.data.accounts import resolve
from apps.review.forms import name_in

# The same words whether or not the name was on a list.
_NOTHING = (
    "Nothing was found under that name, so no posts, follows or cases were erased. Check the spelling, or give the "
    "account's id. The name is now on no list, and its earlier posts will not be imported."
)


@review_view(Role.MODERATOR)
@never_cache
def from_case(request: Request, project: Project, case_id: int) -> HttpResponse:
    account = case_or_404(project, case_id).account
    return _ask_then_erase(request, project, account.key, shown=str(account))


@review_view(Role.MODERATOR, Role.MANAGER)
@never_cache
def by_name(request: Request, project: Project) -> HttpResponse:
    if request.method != "POST":
        return redirect("oversight", project.slug)
    name = name_in(request)
    return _ask_then_erase(request, project, name, shown=name)


def _ask_then_erase(request: Request, project: Project, name: str, *, shown: str) -> HttpResponse:
    back = redirect("review-queue" if Role.MODERATOR in request.roles else "oversight", project.slug)
    if request.POST.get("withdrawn"):
        if erasure_requests.withdraw(actor=request.user, project=project, name=name):
            messages.success(request, "The request is withdrawn. Nothing was erased.")
        else:
            messages.error(request, "No request was waiting. It has been withdrawn or carried out already.")
        return back
    if request.POST.get("confirmed"):
        _report(request, erasing.erase_named(actor=request.user, project=project, name=name))
        return back
    who = resolve(project, name)
    exported = list(exports.exportable(project).filter(case__account__in=who.accounts))
    block, counts = erasure_requests.block_of(project, who), erasing.count_data(project, who)
    context = {
        "name": name,
        "shown": shown,
        "is_found": bool(counts),
        "held": _in_words(counts),
        "measure": next((decision for decision in exported if decision.is_in_force), None),
        "was_exported": bool(exported),
        "blocked": block,
        "asked": erasure_requests.waiting(project).filter(block=block).first() if block else None,
        "has_copies": bool(copies()),
        "back": back.url,
    }
    return render(request, "review/cases/erase.html", context)


def _report(request: Request, erased: erasing.DataCounts | None) -> None:
    if erased is None:
        messages.success(request, "Nothing is erased yet. Your request waits for a second person, under Oversight.")
    elif not erased:
        messages.error(request, _NOTHING)
    else:
        removed = f", with {words}" if (words := _in_words(erased)) else ""
        later = (
            " What is left on the disk will be overwritten once nobody is at work." if scrubbing.is_pending() else ""
        )
        messages.success(request, f"The account is erased{removed}.{later}")


def _in_words(found: erasing.DataCounts) -> str:
    counts = {"post": found.posts, "follow": found.follows, "link from a reply,links from replies": found.replies}
    counts["quotation in another post,quotations in other posts"] = found.quotations
    return joined(counted(count, noun) for noun, count in counts.items() if count)
