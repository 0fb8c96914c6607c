from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from email import message_from_bytes, policy
from types import SimpleNamespace

import pytest
from aiosmtpd.controller import Controller
from allauth.account.models import EmailAddress
from django.db import connection
from django.utils import timezone

from apps.projects.models import Member, Project
from apps.review.follow_through import mail
from apps.review.models import DailyMail
from tests.servers import free_port


@pytest.fixture
def inbox(settings):
    """What a real mail server on loopback has received."""
    received = []

    async def keep(server, session, envelope):
        received.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    server = Controller(SimpleNamespace(handle_DATA=keep), "127.0.0.1", free_port(), server_hostname="localhost")
    settings.SENDS_MAIL, settings.PUBLIC_URL = True, "https://read.example.org"
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", server.port
    server.start()
    yield received
    server.stop()


def subscribe(team, who, *, is_confirmed=True):
    user = getattr(team.cast, who)
    user.email = f"{who}@mail.example.net"
    user.save()
    EmailAddress.objects.create(user=user, email=user.email, verified=is_confirmed, primary=True)
    team.post(who, "follow-mail", wanted="yes")


@pytest.mark.once
def test_it_gives_counts_and_links_once_a_day_to_those_who_asked_and_have_work(team, inbox):
    subscribe(team, "ann")
    subscribe(team, "ben", is_confirmed=False)
    assert "None is sent until you have" in team.page("ben", "follow")
    assert mail.send_due() == 0
    team.closed("Limit")
    team.propose()
    assert [mail.send_due(), mail.send_due()] == [1, 0]
    [sent] = inbox
    assert sent["To"] == "ann@mail.example.net" and "person" not in sent.as_string()
    assert "- Review 1: https://read.example.org/p/study/cases/" in sent.get_content()
    assert "- Follow through 2: https://read.example.org/p/study/follow-through/" in sent.get_content()

    for wanted in ("no", "yes"):
        team.post("ann", "follow-mail", wanted=wanted)
    assert mail.send_due() == 0
    DailyMail.objects.update(sent_at=timezone.now() - timedelta(days=1))
    assert mail.send_due() == 1


@pytest.mark.once
def test_none_goes_without_mail_without_access_or_once_it_is_turned_off(team, inbox, settings):
    for who in ("ann", "ben"):
        subscribe(team, who)
    team.propose()
    settings.SENDS_MAIL = False
    assert mail.send_due() == 0 and "daily mail" not in team.page("cat", "follow")
    settings.SENDS_MAIL = True
    Project.objects.update(requires_second_factor=True)
    assert mail.send_due() == 0
    Project.objects.update(requires_second_factor=False)
    team.post("ann", "follow-mail", wanted="no")
    Member.objects.filter(user=team.cast.ben, role="moderator").delete()
    assert mail.send_due() == 0 and not inbox


@pytest.mark.once
def test_a_mail_server_that_is_away_is_tried_again(team, inbox, settings, caplog):
    subscribe(team, "ann")
    team.propose()
    port, settings.EMAIL_PORT = settings.EMAIL_PORT, free_port()
    assert mail.send_due() == 0 and "DOUBLEREAD_MAIL_URL" in caplog.text and "ann@" not in caplog.text
    settings.EMAIL_PORT = port
    assert mail.send_due() == 1


def test_several_workers_send_one_mail(transactional_db, team, inbox):
    def work(_):
        try:
            return mail.send_due()
        finally:
            connection.close()

    subscribe(team, "ann")
    team.propose()
    with ThreadPoolExecutor(4) as workers:
        assert sum(workers.map(work, range(4))) == len(inbox) == 1
