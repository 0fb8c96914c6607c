from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render

from apps.core.forms import OverwritingForm
from apps.projects.access import Request, check_roles
from apps.projects.models import Project, Role
from apps.review import servers
from apps.review.access import review_view
from apps.review.cases import oversight, queries
from apps.review.cases.rules import set_rules
from apps.review.data import erasure_requests
from apps.review.models import Measure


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
        "by_measure": summary["in_force_by_measure"].items(),  # a measure may be called “items”
        "has_measures": Measure.objects.filter(project=project).exists(),
    }
    return render(request, "review/cases/oversight.html", context)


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
    context = {"rules": texts, "form": form, "has_server": bool(servers.configured(project))}
    return render(request, "review/cases/rules.html", context)
