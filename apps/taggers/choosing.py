"""Choosing whose predictions are shown, and deleting an imported tagger's. Each is a job over all the items."""

from collections.abc import Callable
from typing import Any

from django.db import transaction

from apps.audit import services as audit
from apps.core.db.expressions import among, without_index
from apps.core.errors import Refused
from apps.core.wording import counted, joined
from apps.corpus.models import Item
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import Job, Queue
from apps.jobs.pacing import Pace
from apps.jobs.running import Outcome, Run
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role
from apps.taggers import overview, showing, sources
from apps.taggers.models import FormerPrediction, Prediction, PrelabelChoice

SHOW_JOB, DELETE_JOB = "show-prelabels", "delete-predictions"
AUTOMATIC, NOBODY, TAGGER = MODES = ("automatic", "nobody", "tagger")
_MOST_ITEMS_WITHOUT_WORKER = 5000


def start_showing(*, actor: User, project: Project, mode: str, tagger: str = "", send: bool = True) -> Job:
    """New predictions respect the choice at once, and the job applies it to those that are stored."""
    require(actor, project, Role.MANAGER)
    if mode not in MODES or (mode == TAGGER) != bool(tagger):
        raise Refused(f"Choose {AUTOMATIC}, {NOBODY}, or one tagger by its name.")
    chosen = sources.to_show(project.question, tagger) if tagger else None
    wanted = (chosen.tagger, chosen.line, chosen.number) if chosen else ("", 0, None)
    with transaction.atomic():
        choice = showing.lock(project.question)
        if (choice.is_automatic, choice.tagger, choice.line, choice.number) != (mode == AUTOMATIC, *wanted):
            choice.tagger, choice.line, choice.number = wanted
            choice.is_automatic, choice.reached = mode == AUTOMATIC, 0
            choice.save()
            audit.record(actor, project, f"prelabels.{mode}", tagger=chosen.name if chosen else "", **_about(project))
        job = _start(actor, project, SHOW_JOB, "Change whose pre-labels are shown", {}, send)
    return _run_if_small(job, run_showing, send)


def start_deleting(*, actor: User, project: Project, tagger: str, send: bool = True) -> Job:
    """If it was the chosen tagger it stays so, for the next predictions that come under its name."""
    require(actor, project, Role.MANAGER)
    known = sources.imported(project.question)
    if (source := next((each for each in known if tagger in (each.name, each.plain_name)), None)) is None:
        has = f"These have: {joined(each.name for each in known)}." if known else "No tagger has."
        raise Refused(f"“{tagger[:80]}” has no imported predictions to delete. {has}")
    arguments = {"tagger": source.tagger, "number": source.number}
    job = _start(actor, project, DELETE_JOB, f"Delete the predictions of {source.name}", arguments, send)
    return _run_if_small(job, run_deleting, send)


def _about(project: Project) -> dict[str, Any]:
    return {"question": project.question.key} if project.has_several_questions else {}


def _start(actor: User, project: Project, name: str, title: str, arguments: dict[str, Any], send: bool) -> Job:
    title += f" for “{project.question.key}”" if project.has_several_questions else ""
    send = send and Item.objects.filter(project=project)[_MOST_ITEMS_WITHOUT_WORKER:].exists()
    return jobs.start(
        actor=actor, project=project, name=name, title=title, queue=Queue.FILES, arguments=arguments, send=send
    )


def _run_if_small(job: Job, handler: Callable[[Run], Outcome], send: bool) -> Job:
    return running.run_at_once(job, handler) if send and job.is_foreground else job


def _items_after(project: Project, last: int, pace: Pace) -> list[int]:
    waiting = Item.objects.filter(project=project, pk__gt=last).order_by("pk")
    return list(waiting.values_list("pk", flat=True)[: pace.rows])


def run_showing(run: Run) -> Outcome:
    project = run.job.project
    done, total = 0, Item.objects.filter(project=project).count()
    with Pace("") as pace:
        while True:
            run.progress(min(done, total), total, "Changing pre-labels")
            with pace.transaction():
                # Read for each batch, since another choice starts from the beginning.
                choice = showing.lock(project.question)
                if choice.reached is None:
                    break
                ids = _items_after(project, choice.reached, pace)
                showing.apply(choice, ids, afresh=True)
                PrelabelChoice.objects.filter(pk=choice.pk).update(reached=max(ids, default=None))
            done += len(ids)
    showing.changed(run.job.actor, project, run.progress)
    return Outcome(overview.of(project.question).in_words())


def run_deleting(run: Run) -> Outcome:
    project, tagger, number = run.job.project, run.job.arguments["tagger"], run.job.arguments["number"]
    own: dict[str, Any] = {"tagger": tagger, "position__gt": 0} | ({} if number is None else {"number": number})
    of_question, total = without_index("question", project.question.pk), Item.objects.filter(project=project).count()
    last = done = deleted = 0
    with Pace("predictions.deleted") as pace:
        while ids := _items_after(project, last, pace):
            run.progress(min(done, total), total, "Deleting predictions")
            with pace.transaction():
                choice = showing.lock(project.question)
                rows = Prediction.objects.filter(of_question, among("item", ids), **own)
                uncovered = list(rows.filter(is_prelabel=True).values_list("item", flat=True))
                FormerPrediction.objects.filter(of_question, among("item", ids), **own).delete()
                if count := rows.delete()[0]:
                    showing.apply(choice, uncovered)
                    facts = {"tagger": tagger, "predictions": count, **_about(project)}
                    audit.record(run.job.actor, project, "predictions.deleted", **facts)
            last, done, deleted = ids[-1], done + len(ids), deleted + count
    showing.changed(run.job.actor, project, run.progress)
    return Outcome(f"Deleted {counted(deleted, 'prediction')} of {tagger}. {overview.of(project.question).in_words()}")
