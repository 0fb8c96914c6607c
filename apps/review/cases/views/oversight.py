from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_POST

from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role
from apps.review.access import require_review
from apps.review.cases import exports, oversight, queries
from apps.review.cases.rules import set_rules
from apps.review.cases.views.queue import ids_in
from apps.review.models import Outcome


@project_view(Role.MODERATOR, Role.MANAGER)
def report(request: Request, project: Project) -> HttpResponse:
    require_review(request.user, project)
    summary = oversight.summary(project)
    context = {
        "summary": summary,
        "open": sum(summary["open"].values()),
        "pairs": [
            (Outcome(pair["first"]).label, Outcome(pair["second"]).label, pair["cases"])
            for pair in summary["second_reviews"]
        ],
        "listings": exports.listings(project).values(),
        "mastodon_rows": exports.MASTODON_ROWS,
    }
    return render(request, "review/cases/oversight.html", context)


@project_view(Role.MODERATOR, Role.MANAGER)
@require_POST
def export(request: Request, project: Project) -> HttpResponse:
    name, part = request.POST.get("format", "csv"), next(iter(ids_in(request, "part")), None)
    content = b"".join(exports.export(actor=request.user, project=project, format=name, part=part))
    stem = f"{project.slug}-{'mutes-and-blocks' if name == 'csv' else name}-{timezone.localdate()}"
    disposition = content_disposition_header(True, f"{stem}-part-{part}.csv" if part else f"{stem}.csv")
    return HttpResponse(content, exports.FORMATS[name].content_type, headers={"Content-Disposition": disposition})


@project_view(Role.MODERATOR, Role.MANAGER)
def rules(request: Request, project: Project) -> HttpResponse:
    require_review(request.user, project)
    if request.method == "POST":
        set_rules(actor=request.user, project=project, texts=request.POST.get("rules", "").splitlines())
        messages.success(request, "The rules are saved.")
        return redirect("rules", project.slug)
    texts = [rule.text for rule in queries.rules(project)]
    return render(request, "review/cases/rules.html", {"rules": texts, "written": "\n".join(texts)})
