from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header

from apps.core.forms import OverwritingForm
from apps.projects.access import Request, check_roles
from apps.projects.models import Project, Role
from apps.review.access import review_view
from apps.review.cases import exports, oversight, queries
from apps.review.cases.rules import set_rules
from apps.review.data import erasure_requests
from apps.review.forms import ids_in
from apps.review.models import Outcome


class RulesForm(OverwritingForm):
    rules = forms.CharField(required=False)


@review_view(Role.MODERATOR, Role.MANAGER)
def report(request: Request, project: Project) -> HttpResponse:
    summary = oversight.summary(project)
    context = {
        "summary": summary,
        "erasure_requests": erasure_requests.waiting(project),
        "open": sum(summary["open"].values()),
        "in_force": sum(summary["in_force"].values()),
        "pairs": [
            (Outcome(pair["first"]).label, Outcome(pair["second"]).label, pair["cases"])
            for pair in summary["second_reviews"]
        ],
    }
    return render(request, "review/cases/oversight.html", context)


@review_view(Role.MODERATOR, Role.MANAGER)
def export(request: Request, project: Project) -> HttpResponse:
    if request.method != "POST":
        listings = sorted(exports.listings(project).values(), key=lambda listing: listing.format.removals)
        context = {"listings": listings, "mastodon_rows": exports.MASTODON_ROWS}
        return render(request, "review/cases/export.html", context)
    name, part = request.POST.get("format", "csv"), next(iter(ids_in(request, "part")), None)
    content = b"".join(exports.export(actor=request.user, project=project, format=name, part=part))
    stem = f"{project.slug}-{'mutes-and-blocks' if name == 'csv' else name}-{timezone.localdate()}"
    disposition = content_disposition_header(True, f"{stem}-part-{part}.csv" if part else f"{stem}.csv")
    return HttpResponse(content, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@review_view(Role.MODERATOR, Role.MANAGER)
def rules(request: Request, project: Project) -> HttpResponse:
    texts = [rule.text for rule in queries.rules(project)]
    form = RulesForm(request.POST or None, initial={"rules": "\n".join(texts)})
    if request.method == "POST":
        check_roles(request.roles, (Role.MANAGER,))
    if form.is_valid():
        set_rules(actor=request.user, project=project, texts=form.cleaned_data["rules"].splitlines())
        messages.success(request, "The rules are saved.")
        return redirect("rules", project.slug)
    return render(request, "review/cases/rules.html", {"rules": texts, "form": form})
