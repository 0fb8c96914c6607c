from dataclasses import replace

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.core.forms import cleaned
from apps.projects import exposure_limits
from apps.projects.access import Request
from apps.projects.middleware import previous_page
from apps.projects.models import Project, Role
from apps.repeats.middleware import idempotent
from apps.review.access import review_view
from apps.review.cases import claiming
from apps.review.cases.views.case import case_or_404
from apps.review.cases.words import Part, Words
from apps.review.data.sampling import masked
from apps.review.marks import queries, rules, services
from apps.review.models import Account, Mark, Post
from apps.review.models.marks import text_digest

_MEANINGS = {
    Mark.Kind.COUNTER_SPEECH: "Opposes what it mentions",
    Mark.Kind.QUOTATION: "Reports someone else’s words",
    Mark.Kind.IN_GROUP: "People speaking of themselves",
    Mark.Kind.BREACH: "By its author’s own rhetoric",
    Mark.Kind.OTHER: "Such as spam. Teaches nothing",
}


class MarkForm(forms.Form):
    post_id = forms.IntegerField(min_value=1, max_value=2**63 - 1, label="Post")
    digest = forms.CharField(required=False, max_length=64)
    kind = forms.CharField(required=False)


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def mark(request: Request, project: Project, case_id: int) -> HttpResponse:
    """With no kind, it takes the mark back."""
    case, fields = case_or_404(project, case_id), cleaned(MarkForm(request.POST))
    if fields["kind"]:
        services.mark(actor=request.user, project=project, case_id=case.pk, **fields)
    else:
        services.take_back(actor=request.user, project=project, post_id=fields["post_id"])
    post = Post.objects.filter(account=case.account_id, pk=fields["post_id"]).first()
    can_tick = case.stage in queries.BLIND_STAGES and not claiming.why_unavailable(request.user, case)
    context = {"case": case, "post": post, "can_tick": can_tick, "is_reply": True}
    return render(request, "review/marks/_post.html", context) if post else HttpResponse()


@review_view(Role.MODERATOR)
@never_cache
def opinions(request: Request, project: Project) -> HttpResponse:
    waiting = queries.awaiting(request.user, project)
    at_limit = exposure_limits.limit_reached(request.user, project)
    last = Mark.objects.filter(post__project=project, author=request.user, case=None).order_by("at").last()
    context: dict[str, object] = {
        "waiting": len(waiting),
        "at_limit": at_limit,
        "last": last,
        "kinds": _MEANINGS.items(),
    }
    if waiting and not at_limit:
        post = Post.objects.select_related("account").filter(pk=waiting[0].pk).first()
        context |= _without_names(post) if post else {}
    return render(request, "review/marks/opinions.html", context)


def _without_names(post: Post) -> dict[str, object]:
    """All that the page gets of a post: no account, date or link, which would lead to its case."""
    words = Words.of(post)
    return {
        "post_id": post.pk,
        "digest": text_digest(post.text),
        "warning": masked(post.warning, post.account),
        "words": Words(_masked(words.in_text, post.account), _masked(words.below, post.account)),
        "is_a_reply": bool(post.replies_to),
    }


def _masked(parts: list[Part], author: Account) -> list[Part]:
    return [replace(part, text=masked(part.text, author), link="") for part in parts]


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def give_opinion(request: Request, project: Project) -> HttpResponse:
    services.give_opinion(actor=request.user, project=project, **cleaned(MarkForm(request.POST)))
    return redirect("opinions", project.slug)


@idempotent
@review_view(Role.MODERATOR)
@require_POST
def withdraw_opinion(request: Request, project: Project) -> HttpResponse:
    services.take_back(actor=request.user, project=project, post_id=cleaned(MarkForm(request.POST))["post_id"])
    return redirect("opinions", project.slug)


@review_view(Role.MANAGER)
@require_POST
def choose_rules(request: Request, project: Project) -> HttpResponse:
    known = {str(rule.pk): rule.pk for rule in rules.citable(project)}
    shown, chosen = ([known[pk] for pk in request.POST.getlist(name) if pk in known] for name in ("shown", "chosen"))
    rules.choose(actor=request.user, project=project, shown=shown, chosen=chosen)
    messages.success(request, "The choice is saved. It holds for earlier ticks too, but changes no trained model.")
    return redirect("rules", project.slug)


@review_view(Role.MANAGER)
@require_POST
def check(request: Request, project: Project) -> HttpResponse:
    services.start_check(actor=request.user, project=project)
    return redirect(previous_page(request))
