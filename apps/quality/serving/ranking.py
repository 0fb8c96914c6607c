"""The order of the unread items."""

import heapq
from collections import defaultdict
from collections.abc import Iterator, Mapping

from apps.audit import services as audit
from apps.core.wording import counted
from apps.corpus.models import UNRANKED, Item
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.jobs.running import Outcome, Progress, Run
from apps.people.models import User
from apps.projects.models import Project
from apps.questions.models import Question
from apps.taggers.queries import with_prelabel

_RANKS = 1000
_ITEMS_PER_UPDATE = 900
_MOST_WITHOUT_A_JOB = 2000


def predictable(project: Project) -> list[Question]:
    return [question for question in project.asked_questions if question.kind.makes_disputes]


def ordering_question(project: Project) -> Question:
    """Whose scores order the items: the one that a manager chose, or else the first."""
    questions = predictable(project) or project.question_list
    return next((question for question in questions if question.key == project.uncertain_key), questions[0])


def run_ranking(run: Run) -> Outcome:
    project = run.job.project
    ranked = rank_items(actor=run.job.actor, project=project, progress=run.progress)
    if not project.serves_uncertain:
        return Outcome("Unread items are served in the order of their import.")
    on = f" on “{ordering_question(project).key}”" if project.has_several_questions else ""
    if not ranked:
        return Outcome(
            f"No unread item has a scored prediction{on} yet. Pre-label under Taggers, and the order follows."
        )
    return Outcome(f"Ordered {counted(ranked, 'item')} by the tagger's confidence{on}. Pre-labelling keeps this up.")


def follow_prelabels(actor: User, project: Project, progress: Progress | None) -> None:
    """Order the items anew by the scores that have just come. A request leaves a large project to a worker."""
    project = Project.objects.get(pk=project.pk)  # the setting may have changed while a job ran
    if not project.serves_uncertain:
        return
    unread = Item.objects.filter(project=project, state=Item.State.NEW)
    if progress or not unread[_MOST_WITHOUT_A_JOB:].exists():
        rank_items(actor=actor, project=project, progress=progress or (lambda done, total, message: None))
    else:
        start_ranking(actor=actor, project=project)


def start_ranking(*, actor: User, project: Project) -> Job:
    """Finds the job that is waiting already, if there is one."""
    return jobs.start(
        actor=actor, project=project, name="rank", title="Order the items", queue=Queue.FILES, arguments={}
    )


def rank_items(
    *,
    actor: User,
    project: Project,
    progress: Progress,
    fresher: Mapping[int, float] | None = None,
    first: int | None = None,
) -> int:
    """Returns how many items had a score to be ordered by.

    `fresher` has scores by item id, to use in place of the pre-labels'. With `first`, only so many are sure to be in
    order, which takes far fewer writes.
    """
    unread = Item.objects.filter(project=project, state=Item.State.NEW)
    rows = with_prelabel(unread, ordering_question(project)).values_list("pk", "key", "rank", "prelabel__score")
    stored, scored, wanted = {}, [], {}
    for pk, key, rank, score in rows.iterator():
        stored[pk], wanted[pk] = rank, UNRANKED
        score = fresher.get(pk, score) if fresher else score
        # The share is drawn beforehand: a random pick from what is left would lack the hard items already served.
        if project.serves_uncertain and project.is_in_random_share(key):
            wanted[pk] = project.draw("rank", key, _RANKS)
        elif project.serves_uncertain and score is not None:
            scored.append((score, pk))
    # By percentile, so that the random share is spread evenly among the rest whatever the scores are.
    wanted |= {pk: place * _RANKS // len(scored) for place, (_, pk) in enumerate(sorted(scored))}
    changed, done = {pk: rank for pk, rank in wanted.items() if rank != stored[pk]}, 0
    if first and changed:
        last = heapq.nsmallest(first, wanted.values())[-1]
        changed = {pk: rank for pk, rank in changed.items() if min(rank, stored[pk]) <= last}
    for rank, ids in _by_rank(changed):
        progress(done, len(changed), "Ordering items")
        done += Item.objects.filter(pk__in=ids).update(rank=rank)
    audit.record(actor, project, "items.ranked", items=len(changed))
    return len(scored)


def _by_rank(ranks: dict[int, int]) -> Iterator[tuple[int, list[int]]]:
    groups = defaultdict(list)
    for pk, rank in ranks.items():
        groups[rank].append(pk)
    for rank, ids in sorted(groups.items()):
        for start in range(0, len(ids), _ITEMS_PER_UPDATE):
            yield rank, ids[start : start + _ITEMS_PER_UPDATE]
