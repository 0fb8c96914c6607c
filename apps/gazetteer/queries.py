from django.db.models import Case, Exists, Func, IntegerField, OuterRef, Q, Subquery, When

from apps.core.db.expressions import without_index
from apps.core.db.searching import ENTRIES
from apps.gazetteer import lookup
from apps.gazetteer.models import IN_FORCE, Change, Entry, Step
from apps.projects.models import Project
from apps.taggers.models import Version

PAGE_SIZE = 50
MOST_COUNTED = 10_000


def has_gazetteer(project: Project) -> bool:
    """Where a question is in focus, whether it is the gazetteer's."""
    served = lookup.question_served(project)
    return served is not None and project.focus in (None, served)


def search(project: Project, words: str, after: int | None = None) -> tuple[list[Entry], bool]:
    """A page of entries, and whether there are more. Names that start with the words come first."""
    in_force = Entry.objects.filter(IN_FORCE).order_by("folded", "pk")
    entries, folded = in_force.filter(project=project), " ".join(words.casefold().split())
    last = Entry.objects.filter(project=project, pk=after).first() if after else None
    rest = Q(Q(folded__gt=last.folded) | Q(pk__gt=last.pk), folded__gte=last.folded) if last else Q()
    starts = Q(folded__gte=folded, folded__lt=folded + "\U0010ffff", folded__startswith=folded)
    parts = []
    if not last or last.folded.startswith(folded):
        # Of two lower bounds, SQLite seeks to the first.
        parts, rest = [entries.filter(rest).filter(starts)], Q()
    if folded:
        holds = Q(folded__contains=folded)
        if candidates := ENTRIES.candidates(entries, folded, holds):
            entries = in_force.filter(candidates, without_index("project", project.pk))
        parts.append(entries.filter(rest, holds, ~starts))
    found: list[Entry] = []
    for part in parts:
        found += part[: PAGE_SIZE + 1 - len(found)]
    return found[:PAGE_SIZE], len(found) > PAGE_SIZE


def changes(project: Project, before: int | None = None, entry: Entry | None = None) -> list[Change]:
    """Newest first, and one more than a page if there are more. A `size` is in entries, or None for very many."""
    rows = Change.objects.filter(project=project).select_related("author").order_by("-pk")
    if before:
        rows = rows.filter(pk__lt=before)
    if entry:
        rows = rows.filter(pk__in=Step.objects.filter(entry=entry).values("change"))
    steps = Step.objects.filter(change=OuterRef("pk"))
    # Counting an import of a million would take half of the page's time.
    is_large = Exists(steps[MOST_COUNTED : MOST_COUNTED + 1])
    count = Subquery(steps.values(size=Func(template="COUNT(*)", output_field=IntegerField())))
    return list(rows.annotate(size=Case(When(is_large, then=None), default=count))[: PAGE_SIZE + 1])


def undone(project: Project) -> set[int]:
    """The ids of the changes that were reverted and have not been restored."""
    reversals = Change.objects.filter(project=project, reverts__isnull=False).order_by("-pk")
    found: set[int] = set()
    for pk, reverted in reversals.values_list("pk", "reverts"):
        if pk not in found:
            found.add(reverted)
    return found


def why_hint_is_ignored(version: Version | None, label: str) -> str | None:
    if version is None:
        return None
    if not lookup.weighs_hints(version):
        return f"{version} does not read hints. Use the mode Always, or train tybert."
    if label not in version.labels_by_type.values():
        advice = f"Use the mode Always, or train on finals that have {label}."
        return f"{version} was not trained on {label}, so it passes over such hints. {advice}"
    return None
