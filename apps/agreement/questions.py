"""A project's questions side by side, each with its headline measure."""

from dataclasses import dataclass

from django.db.models import Count

from apps.agreement.coverage import Coverage
from apps.agreement.measures.estimate import Estimate
from apps.agreement.snapshot import Snapshot
from apps.annotation.models import Annotation
from apps.projects.models import Project
from apps.questions.models import Question


@dataclass(frozen=True)
class QuestionRow:
    question: Question
    items: int
    annotators: int
    measure: str
    title: str  # of the measure
    estimate: Estimate
    coverage: Coverage

    @classmethod
    def of(cls, snapshot: Snapshot) -> "QuestionRow":
        summary, name = snapshot.summary, snapshot.scoring.headline
        figure = name, snapshot.scoring.title(name), summary.measures[name]
        return cls(snapshot.question, summary.items, summary.annotators, *figure, snapshot.coverage)


def rows(project: Project) -> list[QuestionRow]:
    return [QuestionRow.of(Snapshot(each)) for each in project.about_each()]


def totals(project: Project) -> dict[str, int]:
    """The items read twice or more and the annotators, whichever questions they answered."""
    readings = Annotation.objects.measured().filter(project=project).order_by()
    return {
        "items": readings.values("item").annotate(count=Count("pk")).filter(count__gt=1).count(),
        "annotators": readings.values("annotator").distinct().count(),
    }
