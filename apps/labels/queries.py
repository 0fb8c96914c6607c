from collections import Counter, defaultdict

from django.db.models import Count, QuerySet

from apps.labels.followers import FOLLOWERS, answer_columns
from apps.labels.models import Relabelling
from apps.projects.models import Project
from apps.questions.answers import labels_in


def relabellings(project: Project) -> QuerySet[Relabelling]:
    return Relabelling.objects.filter(project=project).select_related("by").defer("before").order_by("-pk")


def unfinished(project: Project) -> Relabelling | None:
    return relabellings(project).filter(is_finished=False).first()


def last_merge(project: Project) -> Relabelling | None:
    """The one that can be undone: an earlier merge's originals no longer match answers that this one has touched."""
    return relabellings(project).filter(kind=Relabelling.Kind.MERGE, undone_by__isnull=True).first()


def uses(project: Project) -> dict[str, Counter[str]]:
    """For "Annotations" and for "Finals", how many have each label."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for column in answer_columns():
        if column.decides_state:
            for answer, n in (
                column.counted_rows(project).values_list(column.field_name).annotate(Count("pk")).iterator()
            ):
                found[column.counted_as].update(dict.fromkeys(labels_in(answer, project), n))
    return found


def merge_preview(project: Project, old: str, new: str) -> dict[str, int]:
    """How many things of each sort a merge would change."""
    counts, items = {}, set[int]()
    for column in answer_columns():
        if column.counted_as:
            found = [each.item for each in column.with_label(project.question, old, column.counted_rows(project))]
            counts[column.counted_as] = len(found)
            items.update(found if column.decides_state else ())
    for follower in FOLLOWERS:
        counts |= follower.preview_merge(project, old, new, items)
    return {"Items": len(items), **counts}
