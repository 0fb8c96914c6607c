from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.shortcuts import render
from django.utils.http import content_disposition_header

from apps.analysis import tables
from apps.analysis.forms import AnalysisForm, why_impossible
from apps.analysis.report import analyse
from apps.analysis.sections import Report, Section
from apps.analysis.spec import Analysis
from apps.projects.access import Request, about_one_question, project_view
from apps.projects.models import Project, Role


@project_view(Role.MANAGER)
@about_one_question
def analysis(request: Request, project: Project, which: Analysis) -> HttpResponse:
    if reason := why_impossible(project.question, which):
        return render(request, "analysis/analysis.html", {"which": which, "why_impossible": reason})
    form = AnalysisForm(project, which, request.GET.dict())
    report = analyse(project, form.spec()) if form.is_valid() else None
    about = {"question": project.question.key} if project.has_several_questions else {}
    name = "-".join([project.slug, *about.values(), which])
    if report and (download := _download(report, name, request.GET.get("download", ""))):
        return download
    context = {
        "which": which,
        "form": form,
        "report": report,
        "cards": list(_cards(report)) if report else [],
        "query": urlencode(about | {name: value for name, value in form.cleaned_data.items() if value}),
    }
    return render(request, "analysis/analysis.html", context)


def _cards(report: Report) -> Iterator[tuple[Section, list[dict[str, Any]], str]]:
    """Each section with its table of tests, and the name of its chart's download."""
    charts = iter(report.charts)
    for section in report.sections:
        yield section, tables.readable(section, section.words or report.words), next(charts) if section.plot else ""


def _download(report: Report, name: str, wanted: str) -> HttpResponse | None:
    if wanted == "csv":
        content, media_type, name = tables.as_csv(report), "text/csv; charset=utf-8", f"{name}.csv"
    elif wanted in report.charts:
        name = f"{name}-split.svg" if wanted == "split-svg" else f"{name}.svg"
        content, media_type = report.charts[wanted].svg().encode(), "image/svg+xml"
    else:
        return None
    disposition = content_disposition_header(True, name) or ""
    return HttpResponse(content, content_type=media_type, headers={"Content-Disposition": disposition})
