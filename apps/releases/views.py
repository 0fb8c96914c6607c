from collections import Counter

from django.contrib import messages
from django.db.models import Count
from django.http import FileResponse, Http404, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_POST

from apps.core.errors import Refused
from apps.corpus.models import Final
from apps.corpus.queries import finals_without_text, set_apart_count, state_counts, without_text
from apps.exchange.shaping import free_text_keys
from apps.exchange.soft_labels import has_soft_labels
from apps.exchange.withholding import withheld_count
from apps.jobs.queries import panel
from apps.projects.access import Request, project_view
from apps.projects.forms import refusals_shown_on
from apps.projects.models import Project, Role
from apps.releases import archive, merges, services, stored
from apps.releases.collecting import DISCARDED, NO_TEXT, SET_APART, UNSETTLED, disputed_ids, has_anything
from apps.releases.forms import ReleaseForm
from apps.releases.methods import left_out_in_words
from apps.releases.models import Release
from apps.releases.prose import without_front_matter
from apps.splits.models import Holdout, Publication
from apps.taggers.queries import versions


def _release(project: Project, release_id: int) -> Release:
    return get_object_or_404(Release.objects.select_related("project"), project=project, pk=release_id)


@project_view(Role.MANAGER)
def releases(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    context = {
        "releases": Release.objects.filter(project=project).order_by("-pk"),
        "has_anything": has_anything(project),
        "panel": panel(project, services.JOB),
    }
    return render(request, "releases/list.html", context)


@project_view(Role.MANAGER)
def new(request: Request, project: Project) -> HttpResponse:
    project.require_question()
    form = ReleaseForm(project, request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            services.start_release(actor=request.user, project=project, options=form.options())
            return redirect("releases", project.slug)
    textless = Counter(dict(without_text(project).values_list("state").annotate(Count("pk"))))
    counts = state_counts(project) - textless
    set_apart = set_apart_count(project) - (textless["final"] - finals_without_text(project).count())
    disputed = len(disputed_ids(project))
    unsettled = counts.total() - counts["final"] - counts["discarded"] - disputed
    left_out = {SET_APART: set_apart, DISCARDED: counts["discarded"], UNSETTLED: unsettled, NO_TEXT: textless.total()}
    context = {
        "form": form,
        "finals": counts["final"] - set_apart,
        "disputed": disputed,
        "is_released": Release.objects.filter(project=project).exists()
        or Publication.objects.filter(project=project).exists(),
        "is_trained": Holdout.objects.filter(project=project, job__in=versions(project).values("job")).exists(),
        "left_out": left_out_in_words(left_out),
        "withheld": withheld_count(project),
        "has_free_text": bool(free_text_keys(project)),
        "has_soft_labels": has_soft_labels(project),
    }
    return render(request, "releases/new.html", context)


@project_view(Role.MANAGER)
def show(request: Request, project: Project, release_id: int) -> HttpResponse:
    release = _release(project, release_id)
    cards = {archive.CARD: "Data card"}
    if archive.GUIDELINES in release.manifest["files"]:
        cards[archive.GUIDELINES] = "Guidelines"
    cards |= {model["card"]: model["name"] for model in release.manifest["models"]}
    if (shown := request.GET.get("card", archive.CARD)) not in cards:
        raise Http404
    paths = list(cards)
    context = {
        "release": release,
        "manifest": release.manifest,
        "left_out": left_out_in_words(release.manifest["left_out"], has_disputes="disputed" in release.manifest),
        "unnamed_merges": [] if "merges" in release.manifest else merges.in_force_at(project, release.created_at),
        "rules": [(rule.label, n) for rule in Final.RULES if (n := release.manifest["finals"].get(rule))],
        "cards": list(cards.items()),
        "shown": shown,
        "following": paths[(paths.index(shown) + 1) % len(paths)],
    }
    try:
        texts = stored.read_texts(release, [archive.METHODS, shown])
    except Refused as refusal:
        context["lost"] = str(refusal)
    else:
        context["methods"] = texts[archive.METHODS].strip()
        context["card"] = texts[shown] if shown == archive.GUIDELINES else without_front_matter(texts[shown])
    return render(request, "releases/release.html", context)


@project_view(Role.MANAGER)
@require_POST
def download(request: Request, project: Project, release_id: int) -> FileResponse:
    release = _release(project, release_id)
    content = services.download(actor=request.user, release=release)
    return FileResponse(content, as_attachment=True, filename=release.file_name, content_type="application/zip")


@project_view(Role.MANAGER)
def delete(request: Request, project: Project, release_id: int) -> HttpResponse:
    release = _release(project, release_id)
    if request.POST.get("confirmed") != "yes":
        return render(request, "releases/delete.html", {"release": release})
    services.delete_release(actor=request.user, release=release)
    messages.success(request, f"Deleted release {release}.")
    return redirect("releases", project.slug)
