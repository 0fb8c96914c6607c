import json
import uuid
from io import StringIO

from django.core.management import call_command

from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.projects.access import system_actor
from apps.taggers.models import Abstention, Prediction, Version


def line(key, people, kind="label", **taggers):
    """`people` has an answer for each of them in turn, or None where that one did not read the item."""
    return {
        "id": str(key),
        "text": f"Text number {key}",
        "annotations": [{"annotator": f"p{n}", kind: each} for n, each in enumerate(people) if each is not None],
        "predictions": [{"tagger": name, kind: each} for name, each in taggers.items() if each is not None],
    }


def printed(*arguments):
    call_command("alt-test", *arguments, stdout=(out := StringIO()), stderr=StringIO())
    return out.getvalue()


def result(tagger="model", *more, slug="study"):
    return json.loads(printed(slug, "--tagger", tagger, "--json", *more))


def made_here(project, answers, tagger="classifier"):
    """A version that learned from nothing. `answers` has its label by item key, or None where it abstained."""
    job = Job.objects.create(project=project, actor=system_actor(), name="train", state="done")
    about = {"question": project.question, "tagger": tagger, "number": 1}
    version = Version.objects.create(project=project, job=job, key=uuid.uuid4(), seed=0, learned_from=0, **about)
    ids = dict(Item.objects.filter(project=project).values_list("key", "pk"))
    Prediction.objects.bulk_create(
        Prediction(item_id=ids[str(key)], version=version, answer={"label": label}, position=0, **about)
        for key, label in answers.items()
        if label
    )
    silent = [ids[str(key)] for key, label in answers.items() if not label]
    Abstention.objects.bulk_create(Abstention(item_id=pk, version=version, reason="It was no JSON.") for pk in silent)
    return version
