"""Marking and its undoing. Each is a job, which a request runs at once if it is small."""

from collections import Counter

from django.db import transaction
from django.db.models import Q

from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.exchange.access import require_items
from apps.exchange.importing.annotators import namesake_of
from apps.exchange.importing.model_names import mark_name
from apps.exchange.marking import effects, moving, queries
from apps.exchange.models import MarkedItem, Marking
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.pacing import Pace
from apps.jobs.running import Outcome, Run
from apps.labels.progress import check_finished
from apps.people.models import User
from apps.projects import names
from apps.projects.models import Project
from apps.taggers import showing

JOB, UNDO_JOB = "mark-model", "unmark-model"
_SET_ASIDE, _BROUGHT_BACK = "answers.set_aside", "answers.brought_back"
_MOST_WITHOUT_WORKER = 2000


def start_marking(*, actor: User, project: Project, name: str, send: bool | None = None) -> Job:
    """Without `send`, only a large one goes to a worker. `run_here` runs the others."""
    require_items(actor, project)
    size = len(queries.answered_by(project, queries.placeholder_named(project, name)))
    return _start(actor, project, JOB, f"Mark “{name}” as a model", name, size, send)


def start_undo(*, actor: User, project: Project, name: str, send: bool | None = None) -> Job:
    require_items(actor, project)
    if not Marking.objects.filter(project=project, name=name).exists():
        raise Refused(f"“{name[:80]}” is not marked as a model.")
    size = MarkedItem.objects.filter(marking__project=project, marking__name=name).count()
    return _start(actor, project, UNDO_JOB, f"Undo marking “{name}” as a model", name, size, send)


@transaction.atomic
def _start(actor: User, project: Project, job: str, title: str, name: str, size: int, send: bool | None) -> Job:
    list(Project.objects.select_for_update(no_key=True).filter(pk=project.pk).values_list("pk"))
    check_finished(project)
    _check_is_alone(project)
    send = size > _MOST_WITHOUT_WORKER if send is None else send
    return jobs.start(
        actor=actor, project=project, name=job, title=title, queue=Queue.FILES, arguments={"name": name}, send=send
    )


def _check_is_alone(project: Project, but: Job | None = None) -> None:
    """An import under way has already decided who is a model, and a release would mix before and after."""
    is_in_the_way = Q(state=Job.State.RUNNING, queue=Queue.FILES)
    if not but:
        is_in_the_way |= Q(state__in=ACTIVE, name__in=(JOB, UNDO_JOB))
    if other := Job.objects.filter(is_in_the_way, project=project).exclude(pk=but.pk if but else 0).first():
        raise Refused(f"“{other}” has not ended, and may be using these answers. Wait for it or cancel it.")


def run_here(job: Job) -> Job:
    return running.run_at_once(job, run_marking if job.name == JOB else run_undo) if job.is_foreground else job


def run_marking(run: Run) -> Outcome:
    job, project, name = run.job, run.job.project, run.job.arguments["name"]
    require_items(job.actor, project)
    _check_is_alone(project, but=job)
    # From the audit log, so that a resumed job counts its earlier runs too.
    steps = Event.objects.filter(project=project, action=_SET_ASIDE, data__job=job.pk)
    if not steps.exists() or queries.imported_annotators(project).filter(username=name).exists():
        _set_aside_all(run, queries.placeholder_named(project, name))
    showing.changed(job.actor, project, run.progress)
    counts = sum((Counter(step.data["counts"]) for step in steps), Counter[str]())
    answers = counted(counts["answers"], "answer is now a prediction,answers are now predictions")
    details = effects.in_words(counts, is_done=True) + queries.cautions(project, counts)
    return Outcome(f"“{name}” is marked as a model, and its {answers}.", details)


def _set_aside_all(run: Run, placeholder: User) -> None:
    job, project, name = run.job, run.job.project, placeholder.username
    ids = queries.answered_by(project, placeholder)
    with Pace(_SET_ASIDE) as pace:
        for at in range(0, len(ids), queries.ITEMS_AT_ONCE):
            run.progress(at, len(ids), "Turning its answers into predictions")
            with pace.transaction():
                run.saved(
                    "Some of its answers are predictions. Another try does the rest, or the marking can be undone."
                )
                marking = mark_name(actor=job.actor, project=project, name=name)
                counts = moving.set_aside(project, marking, placeholder, ids[at : at + queries.ITEMS_AT_ONCE])
                check_finished(project)
                audit.record(job.actor, project, _SET_ASIDE, job=job.pk, answers=counts["answers"], counts=counts)


def run_undo(run: Run) -> Outcome:
    job, project, name = run.job, run.job.project, run.job.arguments["name"]
    require_items(job.actor, project)
    _check_is_alone(project, but=job)
    username = name
    if marking := Marking.objects.filter(project=project, name=name).first():
        # Somebody may have taken the name for a login meanwhile.
        if User.objects.filter(username=name).exclude(kind=User.Kind.PLACEHOLDER).exists():
            username = namesake_of(name)
        _bring_back_all(run, marking, username)
    showing.changed(job.actor, project, run.progress)
    steps = Event.objects.filter(project=project, action=_BROUGHT_BACK, data__job=job.pk)
    back = sum(step.data["answers"] for step in steps)
    answers = counted(back, "answer is an annotation,answers are annotations")
    message = f"“{name}” is no longer marked as a model" + (f", and {answers} by “{username}” again." if back else ".")
    return Outcome(message, ["What a file brought as its predictions stays so, until that import is undone."])


def _bring_back_all(run: Run, marking: Marking, username: str) -> None:
    job, project = run.job, run.job.project
    ids = sorted(MarkedItem.objects.filter(marking=marking).values_list("item", flat=True))
    with Pace(_BROUGHT_BACK) as pace:
        for at in range(0, len(ids), queries.ITEMS_AT_ONCE):
            run.progress(at, len(ids), "Bringing its annotations back")
            with pace.transaction():
                run.saved("Some of its answers are annotations again, and another try brings back the rest.")
                annotator = names.users_named([username])[username]
                count = moving.bring_back(project, marking, annotator, ids[at : at + queries.ITEMS_AT_ONCE])
                check_finished(project)
                audit.record(job.actor, project, _BROUGHT_BACK, job=job.pk, answers=count)
    with transaction.atomic():
        run.confirm()
        audit.record(job.actor, project, "model.unmarked", name=marking.name)
        marking.delete()
