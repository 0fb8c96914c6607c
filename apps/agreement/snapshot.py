"""A project's readings at one moment, and the cache of the figures that are computed from them."""

import hashlib
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from django.db.models import Count, Max
from django.utils.functional import cached_property

from apps.agreement.coverage import Coverage
from apps.agreement.measures.scoring import Subsets
from apps.agreement.measures.summary import Summary
from apps.agreement.scoring import scoring_of
from apps.agreement.table import ReadingTable
from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.core.cache import cache
from apps.corpus.models import Final
from apps.projects.models import Project
from apps.questions.label_set import scale_order
from apps.questions.models import Question

T = TypeVar("T")
Function = TypeVar("Function", bound=Callable[..., Any])


def cache_key(question: Question, *depends_on: object) -> str:
    """Changes with `depends_on`, and with the question's labels and scale, and when each question is asked."""
    project = question.project
    # A restored database may use an id again, but not with the same random seed.
    labels = (question.pk, project.seed, project.label_changes, question.scale, scale_order(question))
    asked = [(each.key, each.kind_name, each.when, each.is_required, each.added_at) for each in project.question_list]
    return f"agreement/{hashlib.sha256(ascii((labels, asked, depends_on)).encode()).hexdigest()}"


class Snapshot:
    """Made once for a page or a command, so that all its figures on `project.question` come from the same readings."""

    def __init__(self, project: Project) -> None:
        self.project, self.question, self.scoring = project, project.question, scoring_of(project.question)
        # Annotations are only ever added, so the highest id changes whenever they do.
        self._version = cache_key(self.question, Annotation.objects.filter(project=project).aggregate(Max("pk")))

    def cached(self, compute: Callable[[], T], *key: object) -> T:
        return cast(T, cache.get_or_set(cache_key(self.question, self._version, key), compute))

    # Django's, since that of Python 3.11 holds a lock that would make one project's page wait for another's.
    @cached_property
    def table(self) -> ReadingTable:
        return self.cached(lambda: ReadingTable.load(self.question), "table")

    @cached_property
    def summary(self) -> Summary:
        return self.cached(lambda: self.scoring.measure(self.table), "summary")

    @cached_property
    def coverage(self) -> Coverage:
        """Cached apart, since the table is slow to load."""
        return self.cached(lambda: self.table.coverage, "coverage")

    def subsets(self) -> Subsets:
        # Subsets index into the table, so they are keyed by its rows: it may hold a reading newer than the version.
        rows = hashlib.sha256(self.table.item.tobytes()).hexdigest()
        return self.cached(lambda: self.scoring.subsets(self.table), "subsets", rows)


def cached(*versions: Callable[[Project], object]) -> Callable[[Function], Function]:
    """For a function of a snapshot. Its result is kept until the readings change, or what one of `versions` returns."""

    def decorate(compute: Function) -> Function:
        @wraps(compute)
        def look_up(snapshot: Snapshot, *arguments: object) -> object:
            key = (compute.__module__, compute.__name__, arguments, [each(snapshot.project) for each in versions])
            return snapshot.cached(lambda: compute(snapshot, *arguments), key)

        return cast(Function, look_up)

    return decorate


def last_event(project: Project) -> object:
    """Finals, predictions and metadata are changed in place, but never without an audit event."""
    return Event.objects.filter(project=project).aggregate(Max("pk"))


def finals_version(project: Project) -> object:
    """Changes during an import too, which writes its finals long before its audit event."""
    return Final.objects.filter(project=project).aggregate(Count("pk"), Max("at"))
