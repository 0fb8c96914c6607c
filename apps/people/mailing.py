"""Links by mail. It all happens beside the request, whose reply thus takes as long for any address."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from django.core.mail import send_mail
from django.db import connection
from django.template.loader import render_to_string

from apps.people import passwords
from apps.people.links import public_link
from apps.people.models import User

MAILED_LINK_LIFE = timedelta(hours=1)
SENDER = ThreadPoolExecutor(1, thread_name_prefix="mail")  # its thread starts with the first mail

logger = logging.getLogger(__name__)


def mail_reset_links(email: str) -> None:
    SENDER.submit(_send, email)


def mail_confirmation(user: User) -> None:
    link = public_link("confirm-email", passwords.confirmation_secret(user))
    SENDER.submit(_send_confirmation, user.email, render_to_string("people/confirm_mail.txt", {"link": link}))


def _send_confirmation(email: str, body: str) -> None:
    try:
        send_mail("Confirm your address for Doubleread", body, None, [email])
    except Exception as error:
        logger.error("A confirmation was not mailed (%s). Check DOUBLEREAD_MAIL_URL.", type(error).__name__)


def _send(email: str) -> None:
    try:
        for user in User.objects.filter(email__iexact=email, is_email_confirmed=True, is_active=True):
            # Someone whom only the provider knows must not outlast their login there by way of a password.
            if user.has_usable_password():
                token = passwords.issue_link(actor=user, user=user, life=MAILED_LINK_LIFE)
                context = {"name": user.username, "link": public_link("reset-password", token)}
                body = render_to_string("people/reset_mail.txt", context)
                send_mail("Choose a new password for Doubleread", body, None, [user.email])
    except Exception as error:
        # Not its message, in which a mail server may repeat the address.
        logger.error("A password reset was not mailed (%s). Check DOUBLEREAD_MAIL_URL.", type(error).__name__)
    finally:
        connection.close()
