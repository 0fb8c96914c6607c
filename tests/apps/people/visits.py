import time

from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client

PASSWORD, NEW = "seven green herons", "nine grey cranes"


def sign_in(name, password=PASSWORD, client=None, address="192.0.2.1", **headers):
    data = {"username": name, "password": password}
    return (client or Client()).post("/sign-in/", data, REMOTE_ADDR=address, headers=headers)


def who(client):
    """The name that the browser is signed in under, if any."""
    reply = client.get("/account/")
    return reply.context["user"].username if reply.status_code == 200 else None


def app_code(secret, steps_ahead=0):
    """What an authenticator app shows."""
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def turn_on(client):
    """Set up a second factor. Return its secret and the recovery codes."""
    secret = client.get("/account/second-factor/").context["code"].secret
    reply = client.post("/account/second-factor/", {"action": "turn-on", "current": PASSWORD, "code": app_code(secret)})
    return secret, reply.context["codes"]
