from django.db.models import Count, OuterRef, Q, Subquery

from apps.corpus.searching import ENTRIES
from apps.gazetteer import lookup
from apps.gazetteer.models import IN_FORCE, Change, Entry, Step
from apps.projects.models import Project
from apps.taggers.models import Version

PAGE_SIZE = 50


def search(project: Project, words: str, after: int | None = None) -> tuple[list[Entry], bool]:
    """A page of entries, and whether there are more. Names that start with the words come first."""
    entries = Entry.objects.filter(IN_FORCE, project=project).order_by("folded", "pk")
    folded = " ".join(words.casefold().split())
    starts = Q(folded__gte=folded, folded__lt=folded + "\U0010ffff", folded__startswith=folded)
    inside = ENTRIES.narrowed(entries, folded, Q(folded__contains=folded)) & ~starts
    parts = [entries.filter(starts), *([entries.filter(inside)] if folded else [])]
    if last := Entry.objects.filter(project=project, pk=after).first() if after else None:
        parts = parts if last.folded.startswith(folded) else parts[1:] or parts
        parts[0] = parts[0].filter(Q(folded__gt=last.folded) | Q(pk__gt=last.pk), folded__gte=last.folded)
    found: list[Entry] = []
    for part in parts:
        found += part[: PAGE_SIZE + 1 - len(found)]
    return found[:PAGE_SIZE], len(found) > PAGE_SIZE


def changes(project: Project, before: int | None = None, entry: Entry | None = None) -> list[Change]:
    """Newest first, each with its `size` in entries, and one more than a page if there are more."""
    rows = Change.objects.filter(project=project).select_related("author", "reverted_by").order_by("-pk")
    if before:
        rows = rows.filter(pk__lt=before)
    if entry:
        rows = rows.filter(pk__in=Step.objects.filter(entry=entry).values("change"))
    sizes = Step.objects.filter(change=OuterRef("pk")).values("change").annotate(size=Count("pk")).values("size")
    return list(rows.annotate(size=Subquery(sizes))[: PAGE_SIZE + 1])


def why_hint_is_idle(version: Version | None, label: str) -> str | None:
    if version is None:
        return None
    if not lookup.weighs_hints(version):
        return f"{version} does not read hints. Use the mode “always”, or train tybert."
    if label not in version.types:
        cure = f"Use the mode “always”, or train on finals that have {label}."
        return f"{version} was not trained on {label}, so it passes over such hints. {cure}"
    return None
