"""Which of an item's predictions is its pre-label.

The manager's choice is written into `Prediction.is_prelabel`, so that serving an item need not look at it.
"""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple

from apps.core.db.expressions import among, without_index
from apps.core.registry import Registry
from apps.jobs.running import Progress
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.models import Prediction, PrelabelChoice, Version

# What follows from the pre-labels, such as the order of serving. Only a job, which may take its time, gives a progress.
ON_CHANGE = Registry[Callable[[User, Project, Progress | None], None]]("prelabels")


class _Row(NamedTuple):
    pk: int
    tagger: str
    line: int
    position: int
    number: int | None
    is_prelabel: bool


def choice_of(question: Question) -> PrelabelChoice:
    return PrelabelChoice.objects.filter(question=question).first() or PrelabelChoice(question=question)


def changed(actor: User, project: Project, progress: Progress | None = None) -> None:
    """Call once the new pre-labels are stored."""
    for follow in ON_CHANGE:
        follow(actor, project, progress)


def lock(question: Question) -> PrelabelChoice:
    """Each transaction that writes the question's predictions locks its choice first, so none acts on a stale one."""
    return PrelabelChoice.objects.select_for_update().get_or_create(question=question)[0]


def apply(choice: PrelabelChoice, item_ids: Collection[int], *, afresh: bool = False) -> None:
    """Give each item the pre-label that the choice calls for. An automatic choice keeps one, unless `afresh`."""
    rows: dict[int, list[_Row]] = defaultdict(list)
    stored = Prediction.objects.filter(among("item", item_ids), without_index("question", choice.question_id))
    for item, *row in stored.order_by("pk").values_list("item", *_Row._fields):
        rows[item].append(_Row(*row))
    active = Version.objects.filter(question=choice.question_id, is_active=True).first()
    active_line = active.line if active else None

    def preference(row: _Row) -> tuple[bool, bool, int]:
        """The active tagger's, then the latest made here, then the first that was imported."""
        return afresh or not row.is_prelabel, row.line != active_line, row.pk if row.position else -row.pk

    hide, show = [], []
    for own in rows.values():
        allowed = [row for row in own if choice.allows(row.tagger, row.line, row.position, row.number)]
        wanted = min(allowed, key=preference, default=None)
        hide += [row.pk for row in own if row.is_prelabel and row is not wanted]
        show += [wanted.pk] if wanted and not wanted.is_prelabel else []
    Prediction.objects.filter(among("pk", hide)).update(is_prelabel=False)
    Prediction.objects.filter(among("pk", show)).update(is_prelabel=True)


def hide(question: Question, item_ids: Collection[int]) -> None:
    """Make room for other pre-labels."""
    Prediction.objects.prelabels(question).filter(item__in=item_ids).update(is_prelabel=False)
