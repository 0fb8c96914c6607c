"""Figures are kept until something that they rest on changes."""

import hashlib
from collections.abc import Callable
from typing import TypeVar, cast

from django.db.models import Max

from apps.agreement.measures.scoring import Subsets
from apps.agreement.scoring import scoring_of
from apps.agreement.table import ReadingTable
from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.core.cache import cache
from apps.projects.models import Project
from apps.questions.label_set import scale_order

T = TypeVar("T")


def cached(name: str, compute: Callable[[], T], rests_on: object) -> T:
    digest = hashlib.sha256(ascii(rests_on).encode()).hexdigest()
    return cast(T, cache.get_or_set(f"agreement/{name}/{digest}", compute))


class Source:
    """A project's readings as they stand now. Whatever is asked of one source rests on the same readings."""

    def __init__(self, project: Project) -> None:
        self.project, self.scoring = project, scoring_of(project.question)
        self._table: ReadingTable | None = None
        # Annotations are only added, so the newest dates them all; `label_changes` covers rewritten answers.
        rows = Annotation.objects.filter(project=project).aggregate(Max("pk"))
        self._stamp = (
            project.pk,
            project.seed,
            project.label_changes,
            project.question.scale,
            scale_order(project.question),
            rows,
        )

    def cached(self, name: str, compute: Callable[[], T], *also_rests_on: object) -> T:
        return cached(name, compute, (self._stamp, also_rests_on))

    def last_write(self) -> int | None:
        """Finals, predictions and metadata change in place, but never without an event."""
        return Event.objects.filter(project=self.project).aggregate(newest=Max("pk"))["newest"]

    def table(self) -> ReadingTable:
        if self._table is None:
            self._table = self.cached("table", lambda: ReadingTable.load(self.project))
        return self._table

    def subsets(self) -> Subsets:
        table = self.table()
        # A reading may land between the stamp and the query, and a part's places must be those of this very table.
        readings = hashlib.sha256(table.item.tobytes()).hexdigest()
        return self.cached("subsets", lambda: self.scoring.subsets(table), readings)
