from collections import Counter, defaultdict

from django.db.models import Count, QuerySet

from apps.labels.models import Relabelling
from apps.labels.registries import RELABELLING_HOOKS, answer_columns
from apps.projects.models import Project
from apps.questions.answers import labels_in


def relabellings(project: Project) -> QuerySet[Relabelling]:
    return Relabelling.objects.filter(project=project).select_related("by").defer("before").order_by("-pk")


def unfinished(project: Project) -> Relabelling | None:
    return relabellings(project).filter(is_finished=False).first()


def last_merge(project: Project) -> Relabelling | None:
    """The question's one that can be undone: earlier originals no longer match answers that it has touched."""
    merges = relabellings(project).filter(question=project.question, kind=Relabelling.Kind.MERGE)
    return merges.filter(undone_by__isnull=True).first()


def uses(project: Project) -> dict[str, Counter[str]]:
    """For "Annotations" and for "Finals", how many have each label."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for column in answer_columns():
        if column.decides_state:
            counts = column.counted_rows(project).values_list(column.field_name).annotate(Count("pk"))
            for answer, n in counts.iterator():
                found[column.preview_title].update(dict.fromkeys(labels_in(answer, project.question), n))
    return found


def merge_preview(project: Project, old: str, new: str) -> dict[str, int]:
    """How many items, annotations, finals and so on a merge would change."""
    counts, items = {}, set[int]()
    for column in answer_columns():
        if column.preview_title:
            found = [each.item for each in column.with_label(project.question, old, column.counted_rows(project))]
            counts[column.preview_title] = len(found)
            items.update(found if column.decides_state else ())
    for hook in RELABELLING_HOOKS:
        counts |= hook.preview_merge(project, old, new, items)
    return {"Items": len(items), **counts}
