"""Settling disputes by a declared rule, and undoing that. Each is a job, which a small project runs at once."""

from collections import Counter
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import F, Max
from django.utils import timezone

from apps.adjudication import disputes
from apps.adjudication.models import Settlement
from apps.adjudication.rules import preview, queries
from apps.adjudication.rules.preview import Preview
from apps.adjudication.rules.voting import MAJORITY, NAMES, Voter, Why, check_usable
from apps.annotation import standing
from apps.annotation.models import Annotation
from apps.annotation.services.blindness import record_seen
from apps.audit import services as audit
from apps.core.db.expressions import among
from apps.core.db.inserting import insert_like
from apps.core.errors import Refused
from apps.core.wording import counted
from apps.corpus.models import Final, Item
from apps.corpus.queries import state_counts
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import ACTIVE, Job, Queue
from apps.jobs.pacing import Pace
from apps.jobs.running import Outcome, Run
from apps.labels.models import Relabelling
from apps.people.models import User
from apps.projects.access import require
from apps.projects.models import Project, Role

PREVIEW_JOB, SETTLE_JOB, UNDO_JOB = "preview-rule", "settle", "undo-settling"
_SETTLED, _WITHDRAWN = "disputes.settled", "settlement.withdrawn"
_ITEMS_PER_TRANSACTION = 250
_PREVIEW_LASTS = timedelta(minutes=15)


def _start(actor: User, project: Project, name: str, title: str, send: bool, **arguments: Any) -> Job:
    return jobs.start(
        actor=actor, project=project, name=name, title=title, queue=Queue.FILES, arguments=arguments, send=send
    )


def run_here(job: Job) -> Job:
    """For a request: a job that was not sent to a worker is run now."""
    handler = run_settling if job.name == SETTLE_JOB else run_undo
    return running.run_at_once(job, handler) if job.is_foreground else job


# Previews


def preview_for(*, actor: User, project: Project, rule: str) -> Preview | None:
    """None in a large project, unless a job has lately worked it out."""
    require(actor, project, Role.MANAGER)
    check_usable(project, rule)
    found = _recent_preview(project, rule) if queries.needs_worker(project) else preview.compute(project, rule)
    if found:
        shown = Item.objects.filter(project=project, pk__in=[each["item"] for each in found["examples"]])
        record_seen(actor=actor, project=project, items=list(shown))
    return found


def _recent_preview(project: Project, rule: str) -> Preview | None:
    changes = Job.objects.filter(project=project, name__in=(SETTLE_JOB, UNDO_JOB)).aggregate(last=Max("touched_at"))
    since = max(filter(None, (timezone.now() - _PREVIEW_LASTS, changes["last"])))
    done = Job.objects.filter(project=project, name=PREVIEW_JOB, state=Job.State.DONE, touched_at__gt=since)
    current = done.filter(arguments__rule=rule, arguments__labels=project.label_changes)
    return current.order_by("pk").values_list("result", flat=True).last()


def start_preview(*, actor: User, project: Project, rule: str) -> Job:
    require(actor, project, Role.MANAGER)
    check_usable(project, rule)
    if begun := Job.objects.filter(project=project, name=PREVIEW_JOB, state__in=ACTIVE, arguments__rule=rule).first():
        return begun
    title = f"Preview the {NAMES[rule]} rule"
    return _start(actor, project, PREVIEW_JOB, title, send=True, rule=rule, labels=project.label_changes)


def run_preview(run: Run) -> Outcome:
    found = preview.compute(run.job.project, run.job.arguments["rule"], run.progress)
    run.confirm(result=found)
    return Outcome(preview.headline(found))


# Settling


def start_settling(*, actor: User, project: Project, rule: str, send: bool) -> Job:
    require(actor, project, Role.MANAGER)
    check_usable(project, rule)
    return _start(actor, project, SETTLE_JOB, f"Settle disputes by the {NAMES[rule]} rule", send, rule=rule)


def run_settling(run: Run) -> Outcome:
    job, project = run.job, run.job.project
    require(job.actor, project, Role.MANAGER)
    _check_may_go_on(job)
    run.progress(0, 0, "Reading the answers")
    latest = Annotation.objects.filter(project=project).aggregate(last=Max("pk"))["last"] or 0
    voter, total = Voter(project, job.arguments["rule"]), state_counts(project)[Item.State.DISPUTE]
    stays, done = Counter[str](), 0
    with Pace(_SETTLED) as pace:
        for ids in disputes.id_chunks(project, size=_ITEMS_PER_TRANSACTION):
            run.progress(done, max(total, done), "Going through the disputes")
            with pace.transaction():
                stays += _settle_some(run, voter, ids, latest)
            done += len(ids)
    return _outcome(job, stays)


def _check_may_go_on(job: Job) -> None:
    changes = Project.objects.filter(pk=job.project_id).values_list("label_changes", flat=True).get()
    if (
        changes != job.project.label_changes
        or Relabelling.objects.filter(project=job.project, is_finished=False).exists()
    ):
        raise Refused("The labels or the stored answers are being changed. Try again when that has finished.")
    if Settlement.objects.filter(job=job, undone_at__isnull=False).exists():
        raise Refused("What this job settled has been undone. To settle the disputes again, apply the rule anew.")


def _settle_some(run: Run, voter: Voter, item_ids: Sequence[int], latest: int) -> Counter[str]:
    """Returns why the others stay. `latest` is the id of the last annotation that the voter can have known of."""
    job, project = run.job, run.job.project
    items = {item.pk: item for item in standing.lock(project, item_ids)}
    _check_may_go_on(job)
    rows, stays = [], Counter[str]()
    for pk, readings, verdict in queries.verdicts(voter, item_ids):
        if voter.posteriors and max(readings.ids, default=0) > latest:
            stays[Why.CHANGED] += 1
        elif verdict.why:
            stays[preview.stay_in_words(project, verdict.question, verdict.why)] += 1
        else:
            rows.append((pk, verdict.answer, verdict.source, sum(readings.ids)))
    if rows:
        settlement = _settlement_of(job, voter)
        template = Final(project=project, settlement=settlement.number)
        insert_like(template, ("item", "answer", "source", "readings_sum"), rows)
        standing.refresh(project, [items[pk] for pk, *_ in rows], answers_changed=True)
        Settlement.objects.filter(pk=settlement.pk).update(items=F("items") + len(rows))
        audit.record(job.actor, project, _SETTLED, rule=NAMES[voter.rule], items=len(rows), number=settlement.number)
        made = counted(settlement.items + len(rows), "final")
        run.saved(f"Settlement {settlement.number} keeps the {made} that it had made, and can be undone.")
    return stays


def _settlement_of(job: Job, voter: Voter) -> Settlement:
    """Made with the first final, so that a rule which settles nothing leaves nothing to undo."""
    if found := Settlement.objects.filter(job=job).first():
        return found
    list(Project.objects.select_for_update(no_key=True).filter(pk=job.project_id).values_list("pk"))
    last = Settlement.objects.filter(project=job.project).aggregate(last=Max("number"))["last"] or 0
    return Settlement.objects.create(
        project=job.project, number=last + 1, rule=voter.rule, questions=voter.rules, by=job.actor, job=job
    )


def _outcome(job: Job, stays: Counter[str]) -> Outcome:
    name, left = NAMES[job.arguments["rule"]], state_counts(job.project)[Item.State.DISPUTE]
    rest = f"{counted(left, 'item is,items are')} still in dispute." if left else "No item is in dispute now."
    details = [f"{counted(count, 'stays,stay')}: {why}" for why, count in stays.most_common()]
    if not (settlement := Settlement.objects.filter(job=job).first()):
        return Outcome(f"The {name} rule settled nothing. {rest}", details)
    made = queries.finals_by_rule(job.project).filter(settlement=settlement.number)
    if settlement.rule != MAJORITY and (count := made.filter(source=MAJORITY).count()):
        details.append(f"{counted(count, 'final')} by majority, since {name} suited no question in dispute there")
    return Outcome(
        f"Settled {counted(settlement.items, 'dispute')} by the {name} rule (settlement {settlement.number}). {rest}",
        details,
    )


# Undoing


def start_undo(*, actor: User, project: Project, number: int | None, send: bool) -> Job:
    """Without a number, the latest settlement that has not been undone."""
    require(actor, project, Role.MANAGER)
    settlements = Settlement.objects.filter(project=project).order_by("number")
    settlement = (settlements.filter(undone_at=None) if number is None else settlements.filter(number=number)).last()
    if settlement is None:
        raise Refused("There is no settlement to undo." if number is None else f"There is no settlement {number}.")
    if settlement.undone_at:
        raise Refused(f"Settlement {number} has been undone already.")
    _check_has_stopped(settlement)
    return _start(actor, project, UNDO_JOB, f"Undo settlement {settlement.number}", send, number=settlement.number)


def _check_has_stopped(settlement: Settlement) -> None:
    if Job.objects.filter(pk=settlement.job_id or 0, state__in=ACTIVE).exists():
        raise Refused(f"Settlement {settlement.number} has not ended. Wait for it or cancel it, then undo it.")


def run_undo(run: Run) -> Outcome:
    job, project, number = run.job, run.job.project, run.job.arguments["number"]
    require(job.actor, project, Role.MANAGER)
    settlement = Settlement.objects.get(project=project, number=number)
    finals = queries.finals_by_rule(project).filter(settlement=number)
    ids, withdrawn = sorted(finals.values_list("pk", flat=True)), 0
    with Pace(_WITHDRAWN) as pace:
        for at in range(0, len(ids), _ITEMS_PER_TRANSACTION):
            run.progress(at, len(ids), "Withdrawing the finals")
            with pace.transaction():
                _check_has_stopped(settlement)
                count = withdraw(project, standing.lock(project, ids[at : at + _ITEMS_PER_TRANSACTION]), number)
                audit.record(job.actor, project, _WITHDRAWN, items=count, number=number)
                run.saved("The finals that it had withdrawn are gone, and another try withdraws the rest.")
            withdrawn += count
    with transaction.atomic():
        run.confirm()
        _check_has_stopped(settlement)
        if Settlement.objects.filter(pk=settlement.pk, undone_at=None).update(undone_at=timezone.now()):
            audit.record(job.actor, project, "settlement.undone", number=number)
    others = settlement.items - withdrawn
    spared = (
        f" The other {others:,} had been overruled or withdrawn already, and nothing changed there." if others else ""
    )
    return Outcome(f"Undid settlement {number}: withdrew {counted(withdrawn, 'final')}.{spared}")


def withdraw(project: Project, items: Sequence[Item], number: int | None = None) -> int:
    """Delete the finals that a rule made of these locked items, or that one settlement did. Returns how many."""
    rows = Final.objects.filter(among("pk", [item.pk for item in items])).values_list("pk", "settlement")
    ids = {pk for pk, made_by in rows if made_by is not None and number in (None, made_by)}
    if ids:
        Final.objects.filter(among("pk", ids)).delete()
        standing.refresh(project, [item for item in items if item.pk in ids], answers_changed=True)
    return len(ids)
