"""The daily mail. It holds counts and links, and nothing about any account."""

import logging
from datetime import datetime, timedelta

from allauth.account.models import EmailAddress
from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db import connection, transaction
from django.db.models import Q, QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from apps.audit import services as audit
from apps.dashboard.steps import own_work
from apps.people.links import public_link
from apps.people.mailing import SENDER
from apps.people.models import User
from apps.people.second_factor import has_second_factor
from apps.projects.models import Member, Project, Role
from apps.review.cases.claiming import require_moderator
from apps.review.models import DailyMail
from apps.review.preset import TASK

_SHORTEST_GAP = timedelta(hours=20)  # or a mail at 23:30 would be followed by the next day's an hour later
logger = logging.getLogger(__name__)


@transaction.atomic
def set_wanted(*, actor: User, project: Project, is_wanted: bool) -> None:
    """For every project that they moderate."""
    require_moderator(actor, project)
    DailyMail.objects.update_or_create(user=actor, defaults={"is_wanted": is_wanted})
    audit.record(actor, project, "mail.chosen", wanted=is_wanted)


def wants_mail(user: User) -> bool:
    return DailyMail.objects.filter(user=user, is_wanted=True).exists()


def has_confirmed_address(user: User) -> bool:
    return EmailAddress.objects.filter(user=user, email=user.email.lower(), verified=True).exists()


def send_in_background() -> None:
    """For a worker's housekeeping, which a slow mail server must not hold up."""
    if settings.SENDS_MAIL:
        SENDER.submit(_send_and_close)


def send_due() -> int:
    """Any number of workers may call this at any time. Return how many mails went."""
    if not settings.SENDS_MAIL:
        return 0
    sent, now = 0, timezone.now()
    for user in User.objects.filter(pk__in=_due(now).values("user"), is_active=True).order_by("pk"):
        if not (has_confirmed_address(user) and (body := _body(user))):
            continue
        try:
            # Claimed once the mail server answers, so that one that is away is tried again, and never claimed back,
            # since a mail whose reply was lost may have arrived.
            with get_connection() as server:
                if _due(now).filter(user=user).update(sent_at=now):
                    sent += EmailMessage("Work waits in Doubleread", body, None, [user.email], connection=server).send()
        except OSError as error:  # its words may hold the address
            logger.error("A daily mail was not sent: %s. Check DOUBLEREAD_MAIL_URL.", type(error).__name__)
    return sent


def _due(now: datetime) -> QuerySet[DailyMail]:
    before = min(now.replace(hour=0, minute=0, second=0, microsecond=0), now - _SHORTEST_GAP)
    return DailyMail.objects.filter(Q(sent_at=None) | Q(sent_at__lt=before), is_wanted=True)


def _body(user: User) -> str:
    moderated = Member.objects.filter(user=user, role=Role.MODERATOR).values("project")
    waiting = [
        (project, work.values())
        for project in Project.objects.filter(pk__in=moderated, task=TASK, is_being_deleted=False).order_by("pk")
        if not project.is_archived
        and (has_second_factor(user) or not project.requires_second_factor)
        and (work := own_work(user, project, {Role.MODERATOR}))
    ]
    if not waiting:
        return ""
    context = {"waiting": waiting, "site": settings.PUBLIC_URL, "stop": public_link("follow", waiting[0][0].slug)}
    return render_to_string("review/follow_through/mail.txt", context)


def _send_and_close() -> None:
    try:
        send_due()
    except Exception:
        logger.exception("The daily mail failed, and will be tried again.")
    finally:
        connection.close()
