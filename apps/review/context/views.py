import json

from django import forms
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.core.forms import cleaned
from apps.jobs.models import Job, Queue
from apps.jobs.recovery import served_queues
from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.cases.evidence import ShownPost
from apps.review.cases.former_posts import earlier_copies
from apps.review.cases.views.case import case_context, case_or_404
from apps.review.context import asking, queries
from apps.review.context.search import matching
from apps.review.forms import ids_in
from apps.review.models import Case, Post

_POSTS_AT_ONCE = 25


class SearchForm(forms.Form):
    """It comes by POST, which keeps the words out of access logs."""

    q = forms.CharField(required=False, max_length=200, label="Search")
    page = forms.IntegerField(required=False, min_value=1)


@review_view(Role.MODERATOR)
@never_cache
def posts(request: Request, project: Project, case_id: int) -> HttpResponse:
    """The account's posts that are not evidence. The first page replaces the list, so it repeats those ticked there."""
    case = case_or_404(project, case_id)
    context, fields = case_context(request, case), cleaned(SearchForm(request.POST or request.GET))
    rest = list(context["evidence"].rest.values_list("pk", flat=True))
    ticked = {*ids_in(request, "post"), *ids_in(request, "kept")}
    kept, others = [pk for pk in rest if pk in ticked], [pk for pk in rest if pk not in ticked]
    if words := fields["q"]:
        found = matching(case.account_id, words)
        others = [pk for pk in others if pk in found]
        context |= {"found": len(found), "found_above": len(found) - len(others)}
    page = Paginator(others, _POSTS_AT_ONCE).get_page(fields["page"])
    context |= {
        "wanted": words,
        "page": page,
        "posts": _shown(case, list(page)),
        "kept": _shown(case, kept) if page.number == 1 else [],
        "older": json.dumps({"q": words, "page": page.number + 1, "kept": kept}),
        "can_tick": context["can_tick"] or bool(kept),  # a claim may have run out since they were ticked
    }
    return render(request, "review/cases/_more_posts.html", context)


def _shown(case: Case, ids: list[int]) -> list[ShownPost]:
    held = Post.objects.in_bulk(ids)
    earlier = earlier_copies(case, held.values())
    return [ShownPost(held[pk], earlier=earlier.get(pk, ())) for pk in ids if pk in held]


@review_view(Role.MODERATOR)
@require_POST
def fetch(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    job = asking.start_fetch(actor=request.user, project=project, case=case, post_ids=ids_in(request, "shown"))
    return _progress(request, case, job)


@review_view(Role.MODERATOR)
@never_cache
def progress(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    return _progress(request, case, asking.fetches(case).order_by("pk").last())


def _progress(request: Request, case: Case, job: Job | None) -> HttpResponse:
    """Once the job has ended, the context is swapped into the page, and so ticks and the note stay as they are."""
    context: dict[str, object] = {
        "case": case,
        "job": job,
        "has_worker": bool(job) and Queue.PREVIEWS in served_queues(),
    }
    if job and not job.is_active and not case_context(request, case)["at_limit"]:
        own = Post.objects.filter(account=case.account_id, pk__in=job.arguments["posts"])
        context |= {"fetched": queries.around(case, list(own)), "profile": queries.profile(case), "has_ended": True}
    return render(request, "review/context/_fetch.html", context)
