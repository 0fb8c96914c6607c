"""Sending links by mail, on another thread, so that a reply's timing does not show whether an address is known."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from allauth.account.models import EmailAddress, EmailConfirmationHMAC
from django.core.mail import send_mail
from django.db import connection
from django.template.loader import render_to_string

from apps.people import passwords
from apps.people.links import public_link

MAILED_LINK_LIFE = timedelta(hours=1)
SENDER = ThreadPoolExecutor(1, thread_name_prefix="mail")  # its thread starts with the first mail

logger = logging.getLogger(__name__)


def mail_reset_links(email: str) -> None:
    SENDER.submit(_log_failure, _send_reset_links, email)


def mail_confirmation(address: EmailAddress) -> None:
    link = public_link("confirm-email", EmailConfirmationHMAC(address).key)
    body = render_to_string("people/confirm_mail.txt", {"link": link})
    SENDER.submit(_log_failure, send_mail, "Confirm your address for Doubleread", body, None, [address.user.email])


def _send_reset_links(email: str) -> None:
    for user in EmailAddress.objects.get_users_for(email):
        # Someone who signs in only through the provider must lose access when their login there is closed.
        if user.is_active and user.has_usable_password():
            token = passwords.issue_link(actor=user, user=user, life=MAILED_LINK_LIFE)
            context = {"name": user.username, "link": public_link("reset-password", token)}
            body = render_to_string("people/reset_mail.txt", context)
            send_mail("Choose a new password for Doubleread", body, None, [user.email])


def _log_failure(send: Callable[..., object], *arguments: object) -> None:
    try:
        send(*arguments)
    except Exception as error:
        logger.error("A mail was not sent: %s. Check DOUBLEREAD_MAIL_URL.", error)
    finally:
        connection.close()
