"""Teaching the linked rhetoric project's classifier."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from apps.core.db.expressions import among
from apps.corpus.models import Item
from apps.projects.models import Project
from apps.projects.presets import Task
from apps.review.data.sampling import masked
from apps.review.marks import learning, queries
from apps.review.marks.queries import Lesson
from apps.review.models import Account, Setup
from apps.taggers.lessons import Lessons
from apps.taggers.models import Version


def linked_to(rhetoric: Project) -> list[Project]:
    """The review projects that use the classifier of the question in focus."""
    if rhetoric.task != Task.RHETORIC or not rhetoric.question.is_the_tasks_own:
        return []
    setups = Setup.objects.filter(rhetoric=rhetoric.pk, project__is_being_deleted=False).select_related("project")
    return [setup.project for setup in setups.order_by("pk")]


def as_sampled(lessons: Collection[Lesson]) -> dict[Lesson, str]:
    """Each one's text as annotators would get it, so that the classifier learns no name."""
    accounts = Account.objects.filter(among("pk", {each.account_id for each in lessons})).only("key", "handle")
    authors = {account.pk: account for account in accounts}
    return {each: masked(each.text, authors[each.account_id]) for each in lessons if each.account_id in authors}


def lessons_for(rhetoric: Project) -> list[Lessons]:
    agreed = ((project, queries.lessons(project)) for project in linked_to(rhetoric))
    return [_from_one_project(rhetoric, project, lessons) for project, lessons in agreed if lessons]


def _from_one_project(rhetoric: Project, project: Project, lessons: list[Lesson]) -> Lessons:
    texts = as_sampled(lessons)
    # A post that is an item is the annotators' to label, and may be in the test split.
    items = set(
        Item.objects.filter(
            among("text", {*texts.values(), *(each.text for each in texts)}), project=rhetoric
        ).values_list("text", flat=True)
    )
    taught = [each for each in texts if items.isdisjoint([texts[each], each.text])]

    @contextmanager
    def recording(version: Version, flags: Sequence[bool]) -> Iterator[None]:
        Setup.lock(project)  # before the rhetoric project's own lock, in the order in which erasure takes them
        yield
        learning.record(version, taught)
        learning.save_flags(version, dict(zip(lessons, flags, strict=True)))

    return Lessons([(texts[each], each.is_breach) for each in taught], [each.text for each in lessons], recording)
