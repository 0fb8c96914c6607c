from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from apps.core.errors import Refused
from apps.core.forms import cleaned, whole_number
from apps.projects import exposure_limits
from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.cases.queries import rules
from apps.review.cases.views.case import case_or_404
from apps.review.engaging import queries, replies, services
from apps.review.models import Engagement, LogEntry


class EntryForm(forms.Form):
    kind = forms.CharField(required=False)
    day = forms.DateField(required=False)
    text = forms.CharField(required=False)


class ReplyForm(forms.Form):
    reply_id = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1, label="Reply")
    revision = forms.IntegerField(required=False)
    rule_id = forms.IntegerField(required=False, min_value=0, max_value=2**63 - 1, label="Rule")
    category = forms.CharField(required=False)
    text = forms.CharField(required=False)


def _back(request: Request, route: str, *arguments: int) -> HttpResponse:
    back = redirect(route, request.project.slug, *arguments)
    return HttpResponseClientRedirect(back.url) if request.htmx else back


@review_view(Role.MODERATOR)
@never_cache
def show(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    if not (decision := queries.decision_to_engage(case)):
        messages.info(request, services.NOT_ENGAGED)
        return redirect("case", project.slug, case.pk)
    context = {
        "case": case,
        "decision": decision,
        "engagement": queries.engagement_of(case),
        "entries": LogEntry.objects.filter(engagement=case.pk).select_related("author").order_by("day", "pk"),
        "replies": replies.fitting(decision) if decision.is_in_force else [],
        "kinds": LogEntry.Kind.choices,
        "outcomes": Engagement.Outcome.choices,
        "today": timezone.localdate(),
        "at_limit": exposure_limits.limit_reached(request.user, project),
    }
    return render(request, "review/engaging/engagement.html", context)


@review_view(Role.MODERATOR)
@require_POST
def take(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    if taker_id := whole_number(request.POST, "release"):
        services.release(actor=request.user, project=project, case_id=case.pk, taker_id=taker_id)
    else:
        services.take(actor=request.user, project=project, case_id=case.pk)
    return _back(request, "case-engagement", case.pk)


@review_view(Role.MODERATOR)
@require_POST
def log(request: Request, project: Project, case_id: int) -> HttpResponse:
    case = case_or_404(project, case_id)
    entry_id, revision = (whole_number(request.POST, name) for name in ("entry", "revision"))
    if "entry" not in request.POST:
        services.add_entry(actor=request.user, project=project, case_id=case.pk, **cleaned(EntryForm(request.POST)))
    elif entry_id is None or revision is None:
        raise Refused("The entry is not valid. Reload the page and try again.")
    elif request.POST.get("remove"):
        services.remove_entry(actor=request.user, project=project, case_id=case.pk, entry_id=entry_id)
        messages.success(request, "The entry is removed.")
    else:
        fields = cleaned(EntryForm(request.POST))
        services.correct_entry(
            actor=request.user, project=project, case_id=case.pk, entry_id=entry_id, revision=revision, **fields
        )
    return _back(request, "case-engagement", case.pk)


@review_view(Role.MODERATOR)
@require_POST
def end(request: Request, project: Project, case_id: int) -> HttpResponse:
    case, outcome, shown = case_or_404(project, case_id), request.POST.get("outcome", ""), request.POST.get("shown", "")
    services.set_outcome(actor=request.user, project=project, case_id=case.pk, outcome=outcome, shown=shown)
    return _back(request, "case-engagement", case.pk)


@review_view(Role.MODERATOR, Role.MANAGER)
def team_replies(request: Request, project: Project) -> HttpResponse:
    if request.method == "POST":
        fields = cleaned(ReplyForm(request.POST))
        if request.POST.get("delete") and fields["reply_id"]:
            chosen = {name: fields[name] for name in ("reply_id", "revision")}
            replies.delete_reply(actor=request.user, project=project, **chosen)
            messages.success(request, "The reply is deleted.")
        else:
            replies.save_reply(actor=request.user, project=project, **fields)
            messages.success(request, "The reply is saved.")
        return _back(request, "replies")
    written, current = replies.all_replies(project), list(rules(project))
    retired = dict.fromkeys(each.rule for each in written if each.rule and each.rule.is_retired)
    groups = [(rule, [each for each in written if each.rule == rule]) for rule in (*current, None, *retired)]
    context = {
        "groups": [(rule, its_own) for rule, its_own in groups if rule or its_own] if written else [],
        "rules": current,
        "categories": replies.Categories.of(project).offered,
    }
    return render(request, "review/engaging/replies.html", context)
