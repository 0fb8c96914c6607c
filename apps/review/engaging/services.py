"""Taking an engagement, keeping its log, and saying how it went. None of this changes the case or its decision."""

from datetime import date, datetime, timedelta

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.utils import timezone

from apps.audit import services as audit
from apps.core.errors import Refused, check_remark
from apps.people.models import User
from apps.projects.access import system_actor
from apps.projects.models import Project
from apps.review.cases.claiming import lock_case, require_moderator
from apps.review.cases.queries import in_force, open_cases
from apps.review.engaging import queries
from apps.review.models import Engagement, LogEntry

LONGEST_TEXT = 5000
NOT_ENGAGED = "This case has no engagement. One begins when a case closes with a decision to engage."


@transaction.atomic
def take(*, actor: User, project: Project, case_id: int) -> None:
    """So that two moderators do not both write to the person. Anyone can still add to the log."""
    engagement = _lock(actor, project, case_id)
    if engagement.taken_by == actor:
        return
    if engagement.taken_by:
        raise Refused(f"{engagement.taken_by} has taken this engagement. Reload the page.")
    engagement.taken_by = actor
    engagement.save()
    audit.record(actor, project, "engagement.taken", case=case_id)


@transaction.atomic
def release(*, actor: User, project: Project, case_id: int, taker_id: int | None) -> None:
    """Any moderator may, since whoever took it may be away."""
    engagement = _lock(actor, project, case_id)
    if not engagement.taken_by:
        return
    if engagement.taken_by_id != taker_id:
        raise Refused(f"{engagement.taken_by} has taken this engagement meanwhile. Reload the page.")
    engagement.taken_by = None
    engagement.save()
    audit.record(actor, project, "engagement.released", case=case_id)


@transaction.atomic
def set_outcome(*, actor: User, project: Project, case_id: int, outcome: str, shown: str = "") -> None:
    """An empty outcome opens the engagement again. `shown` is the one that the moderator's page had."""
    engagement = _lock(actor, project, case_id)
    if outcome not in Engagement.Outcome.values and (outcome or not shown):
        raise Refused("Choose how it went.")
    if outcome == engagement.outcome:
        return
    if shown != engagement.outcome:
        stored = f"“{engagement.get_outcome_display()}”" if engagement.outcome else "open"
        raise Refused(f"This engagement has been marked as {stored} since you opened the page. Reload it.")
    engagement.outcome = outcome
    engagement.ended_by, engagement.ended_at = (actor, timezone.now()) if outcome else (None, None)
    engagement.save()
    audit.record(actor, project, "engagement.ended" if outcome else "engagement.reopened", case=case_id)


@transaction.atomic
def add_entry(*, actor: User, project: Project, case_id: int, kind: str, day: date | None, text: str) -> LogEntry:
    engagement = _lock(actor, project, case_id)
    entry = LogEntry(engagement=engagement, author=actor)
    _fill(entry, kind, day, text)
    engagement.save()
    entry.save()
    # An event of its own, since reading what the person wrote counts towards the daily limit.
    action = "engagement.heard" if kind == LogEntry.Kind.HEARD else "engagement.said"
    audit.record(actor, project, action, case=case_id, entry=entry.pk)
    return entry


@transaction.atomic
def correct_entry(
    *, actor: User, project: Project, case_id: int, entry_id: int, revision: int, kind: str, day: date | None, text: str
) -> None:
    if not (entry := _own_entry(actor, project, case_id, entry_id)):
        raise Refused("This entry has been removed. Copy your text, reload the page, and add it as a new one.")
    stored = (entry.kind, entry.day, entry.text)
    _fill(entry, kind, day, text)
    if stored == (entry.kind, entry.day, entry.text):
        return
    if revision != entry.revision:
        raise Refused("You have corrected this entry since you opened the page. Copy your text, and reload.")
    entry.revision += 1
    entry.save()
    audit.record(actor, project, "engagement.corrected", case=case_id, entry=entry_id)


@transaction.atomic
def remove_entry(*, actor: User, project: Project, case_id: int, entry_id: int) -> None:
    if entry := _own_entry(actor, project, case_id, entry_id):
        entry.delete()
        audit.record(actor, project, "engagement.struck", case=case_id, entry=entry_id)


def expire_logs(*, project: Project, before: datetime) -> int:
    """A log holds the person's own words, so it expires as their posts do, and as a whole. Its outcome stays."""
    entries = LogEntry.objects.filter(engagement__case__project=project)
    due = (
        entries.exclude(engagement__in=entries.filter(at__gte=before).values("engagement"))
        .exclude(engagement__case__account__in=open_cases(project).values("account"))
        .exclude(engagement__case__account__in=in_force(project).values("case__account"))
    )
    if not due.exists():  # as usual, which spares taking the lock for writing
        return 0
    with transaction.atomic():
        count = due.delete()[0]
        audit.record(system_actor(), project, "engagement.expired", entries=count, even_if_archived=True)
    return count


def checked_text(text: str, *, if_empty: str) -> str:
    check_remark(text, if_empty=if_empty)
    text = text.replace("\r\n", "\n").strip()
    if len(text) > LONGEST_TEXT:
        raise Refused(f"The text has {len(text):,} characters, and at most {LONGEST_TEXT:,} are kept. Shorten it.")
    return text


def _lock(actor: User, project: Project, case_id: int) -> Engagement:
    require_moderator(actor, project)
    case = lock_case(project, case_id)
    if not queries.decision_to_engage(case):
        raise Refused(NOT_ENGAGED)
    return queries.engagement_of(case)


def _own_entry(actor: User, project: Project, case_id: int, entry_id: int) -> LogEntry | None:
    _lock(actor, project, case_id)
    entry = LogEntry.objects.filter(engagement=case_id, pk=entry_id).first()
    if entry and entry.author_id != actor.pk:
        raise PermissionDenied("Only its author can correct or remove an entry.")
    return entry


def _fill(entry: LogEntry, kind: str, day: date | None, text: str) -> None:
    if kind not in LogEntry.Kind.values:
        raise Refused("Choose who said it.")
    # East of the server it is tomorrow already.
    if not day or day > timezone.localdate() + timedelta(days=1):
        raise Refused("Give the day on which it was said: today, or an earlier one.")
    entry.kind, entry.day, entry.text = kind, day, checked_text(text, if_empty="Write down what was said.")
