from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, QuerySet

from apps.annotation.models import Annotation
from apps.corpus.models import Final, Item
from apps.formats.records import Answer
from apps.gazetteer.models import IN_FORCE, Entry
from apps.labels.models import Relabelling
from apps.labels.places import ANNOTATIONS, FINALS, PREDICTIONS, RULINGS
from apps.projects.models import Project
from apps.questions.renaming import renamed


def relabellings(project: Project) -> QuerySet[Relabelling]:
    return Relabelling.objects.filter(project=project).select_related("by").defer("before").order_by("-pk")


def unfinished(project: Project) -> Relabelling | None:
    return relabellings(project).filter(is_finished=False).first()


def last_merge(project: Project) -> Relabelling | None:
    """The one that can be undone: an earlier merge's originals no longer match answers that this one has touched."""
    return relabellings(project).filter(kind=Relabelling.Kind.MERGE, undone_by__isnull=True).first()


def uses(project: Project) -> tuple[Counter[str], Counter[str]]:
    """By label, how many current annotations and how many finals have it."""
    kind = project.question.kind

    def count(rows: QuerySet[Any]) -> Counter[str]:
        counts = Counter[str]()
        for answer, n in rows.filter(project=project).values_list("answer").annotate(Count("pk")).iterator():
            counts.update({project.question.current_names.get(name, name): n for name in kind.labels_in(answer)})
        return counts

    return count(Annotation.objects.filter(is_current=True)), count(Final.objects.all())


@dataclass(frozen=True)
class Reach:
    """What a merge would touch."""

    items: int
    annotations: int
    finals: int
    rulings: int
    predictions: int
    entries: int
    disputes: int  # that it would end


def reach_of_merge(project: Project, old: str, new: str) -> Reach:
    annotated = [each.item for each in ANNOTATIONS.holding(old, project=project, is_current=True)]
    finals = [each.item for each in FINALS.holding(old, project=project)]
    disputed = Annotation.objects.counted().filter(
        project=project, item__state=Item.State.DISPUTE, item__reopened=False
    )
    merged: dict[int, list[Answer]] = defaultdict(list)
    touched = set(annotated)
    for item, answer in disputed.values_list("item", "answer").iterator():
        if item in touched:
            merged[item].append(renamed(answer, {old: new}))
    return Reach(
        items=len(touched.union(finals)),
        annotations=len(annotated),
        finals=len(finals),
        rulings=sum(1 for _ in RULINGS.holding(old, item__project=project)),
        predictions=sum(1 for _ in PREDICTIONS.holding(old, item__project=project)),
        entries=Entry.objects.filter(IN_FORCE, project=project, label=old).count(),
        disputes=sum(all(answer == answers[0] for answer in answers) for answers in merged.values()),
    )
