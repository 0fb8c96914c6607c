import io

import pytest
from django.core.management import call_command

from apps.jobs import running
from tests import tiny_models
from workers.tasks import HANDLERS

WORDS = {"yes": "dear sam", "no": "hey guys"}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return str(tiny_models.encoder(tmp_path_factory.mktemp("encoder")))


def text(label, number):
    """Each is new to the tiny model, whose vocabulary has no digits."""
    return " ".join([WORDS[label]] * 12 + ["please" if bit == "1" else "mira" for bit in f"{number:b}"])


def rows(numbers, *, final=False):
    labelled = ((number, "yes" if number % 2 else "no") for number in numbers)
    return [{"id": f"i{n}", "text": text(label, n), **({"label": label} if final else {})} for n, label in labelled]


def command(name, *options):
    output = io.StringIO()
    call_command(name, "study", *options, stdout=output, stderr=io.StringIO())
    return output.getvalue()


def finish(job):
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    assert job.state == "done", job.message
    return job
