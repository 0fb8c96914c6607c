from typing import Any

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import content_disposition_header
from django.views.decorators.cache import never_cache

from apps.projects.access import Request
from apps.projects.models import Project, Role
from apps.repeats.middleware import idempotent
from apps.review.access import review_view
from apps.review.cases import exports
from apps.review.forms import ids_in
from apps.review.models import ErasedMeasure


def _tier_choice(project: Project, tier: int | None) -> dict[str, Any]:
    """Offered once a decision has a severity. The first choice is no tier, so that its files keep their columns."""
    is_rated = exports.ever_in_force(project).exclude(severity=None).exists()
    following = (tier or 1) % len(exports.TIERS) + 1
    return {
        "tier": tier,
        "tiers": [(n if n > 1 else None, title, n == following) for n, title in exports.TIERS.items()],
        "has_tiers": tier or is_rated or ErasedMeasure.objects.filter(project=project, tier__gt=1).exists(),
    }


@review_view(Role.MODERATOR, Role.MANAGER)
def lists(request: Request, project: Project) -> HttpResponse:
    tier = exports.tier_named(request.POST.get("tier") or request.GET.get("tier"))
    if request.method != "POST":
        listings = sorted(exports.listings(project, tier).values(), key=lambda listing: listing.format.removals)
        context = {"listings": listings, "mastodon_rows": exports.MASTODON_ROWS, **_tier_choice(project, tier)}
        return render(request, "review/cases/export.html", context)
    name, part = request.POST.get("format", "csv"), next(iter(ids_in(request, "part")), None)
    content = b"".join(exports.export(actor=request.user, project=project, format=name, part=part, tier=tier))
    what = ("mutes-and-blocks" if name == "csv" else name) + (f"-tier-{tier}" if tier else "")
    stem = f"{project.slug}-{what}-{timezone.localdate()}"
    disposition = content_disposition_header(True, f"{stem}-part-{part}.csv" if part else f"{stem}.csv")
    return HttpResponse(content, "text/csv; charset=utf-8", headers={"Content-Disposition": disposition})


@idempotent
@review_view(Role.MODERATOR, Role.MANAGER)
@never_cache
def erased(request: Request, project: Project) -> HttpResponse:
    """The names come by POST, which keeps them out of access logs."""
    written, tier = request.POST.get("names", ""), exports.tier_named(request.GET.get("tier"))
    names = [name for line in written.splitlines() if (name := line.partition(",")[0].strip())]
    context = {"written": written, "checked": len(set(names)), "found": exports.look_up_erased(project, names, tier)}
    return render(request, "review/cases/erased.html", context | _tier_choice(project, tier))
