from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from apps.analysis import tables
from apps.analysis.forms import QuestionForm
from apps.analysis.question import Analysis
from apps.analysis.report import Report, analyse
from apps.projects.access import Request, project_view
from apps.projects.models import Project, Role

_CHARTS = ("svg", "split-svg")


@project_view(Role.MANAGER)
def analysis(request: Request, project: Project, which: Analysis) -> HttpResponse:
    project.require_question()
    form = QuestionForm(project, which, request.GET.dict())
    report = analyse(project, form.question()) if form.is_valid() else None
    if report and (download := _download(report, f"{project.slug}-{which}", request.GET.get("download", ""))):
        return download
    charts = iter(_CHARTS)
    parts = report.parts if report else []
    context = {
        "which": which,
        "form": form,
        "report": report,
        "parts": [(part, tables.readable(part, report.words), part.plot and next(charts)) for part in parts if report],
        "query": urlencode({name: value for name, value in form.cleaned_data.items() if value}),
    }
    return render(request, "analysis/analysis.html", context)


def _download(report: Report, name: str, wanted: str) -> HttpResponse | None:
    plots = dict(zip(_CHARTS, (part.plot for part in report.parts if part.plot), strict=False))
    if wanted == "csv":
        content, kind, name = tables.as_csv(report), "text/csv; charset=utf-8", f"{name}.csv"
    elif wanted in plots:
        name = f"{name}-split.svg" if wanted == "split-svg" else f"{name}.svg"
        content, kind = plots[wanted].svg().encode(), "image/svg+xml"
    else:
        return None
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type=kind, headers={"Content-Disposition": disposition})
