"""A stand-in server at the configured address, and the commands in this process."""

import re
from contextlib import contextmanager
from io import StringIO

from django.core.management import call_command

from apps.taggers.models import Prediction
from tests.chat_server import ChatServer

KEY = "sk-a-very-secret-key-0123456789"


def number_in(call):
    return int(re.search(r"Text number (\d+)", call.item)[1])


def by_parity(call):
    return {"rationale": "By its number.", "label": "no" if number_in(call) % 2 else "yes"}


@contextmanager
def serving(monkeypatch, answer=by_parity):
    with ChatServer(answer, key=KEY) as server:
        monkeypatch.setenv("DOUBLEREAD_LLM_URL", server.url)
        monkeypatch.setenv("DOUBLEREAD_LLM_KEY", KEY)
        server.host = server.url.split("/")[2]
        yield server


def command(*arguments):
    """What it printed, on stdout and on stderr."""
    out, err = StringIO(), StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=err)
    return out.getvalue(), err.getvalue()


def prelabel(*more, **settings):
    flags = [flag for key, value in settings.items() for flag in ("--set", f"{key}={value}")]
    return command("prelabel", "study", "--tagger", "llm", "--base", "big:7b", *more, *flags)


def predicted():
    return dict(Prediction.objects.values_list("item__key", "answer__label"))
