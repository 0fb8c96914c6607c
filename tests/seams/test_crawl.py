"""A project with every kind of question and every sort of work, seen through its pages, the API and the commands."""

import re

import pytest
from django.core.management import CommandError
from drf_spectacular.generators import SchemaGenerator

from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.jobs.models import Job
from apps.projects.models import WhichQuestion
from apps.questionnaire import services as questionnaire
from tests.apps.api.conftest import Api
from tests.safety.markup import marked
from tests.seams import busy
from tests.seams.crawler import Crawler

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.once]
LABELS = [marked("no"), marked("yes")]


def question(key, kind, **more):
    return {"key": key, "kind": kind, "prompt": marked(key), "help": marked("help"), **more}


QUESTIONS = [
    question("tone", "label", labels=LABELS, scale="ordinal", ends=[marked("low"), marked("high")]),
    question("types", "labels", labels=LABELS, when={"tone": LABELS[1:]}),
    question("names", "spans", labels=LABELS),
    question("order", "ranking"),
    question("why", "text", required=False),
]


@pytest.fixture
def unfocused(monkeypatch):
    """Every WhichQuestion that was raised, since a template or a redirect may swallow it."""
    raised = []
    monkeypatch.setattr(WhichQuestion, "__init__", lambda error, message: raised.append(error))
    return raised


def crawl_pages(cast, project):
    routes, items = set(), {item.key: item.pk for item in Item.objects.all()}
    starts = {
        "manager": ["", f"items/{items['i2']}/"],
        "judge": [f"adjudicate/{items['i3']}/", f"adjudicate/{items['i2']}/"],
        "ann": [""],
    }
    for who, paths in starts.items():
        # An adjudicator is shown little that a manager is not, so only those pages are opened again.
        crawler = Crawler(cast.client(getattr(cast, who)), project, known=routes if who == "judge" else ())
        crawler.run(*(f"/p/study/{path}" for path in paths))
        assert not crawler.faults, "\n".join([who, *sorted(crawler.faults)])
        routes = routes | crawler.routes
    # All answers of an ended round are shown to everyone.
    own_pages = [html for url, html in crawler.texts.items() if "/calibration/1/" not in url]
    assert not re.search(f"{busy.TRAIT}|{busy.OTHERS_WORDS}|by-ben", "".join(own_pages))
    assert {"label", "own-answers", "adjudicate-item", "settle", "doubts", "version", "releases-show"} <= routes


def call_api(cast, project):
    api, ids = Api(cast), {"item_id": Item.objects.get(key="i2").pk, "job_id": Job.objects.earliest("pk").pk}
    refused = set()
    for path, operations in SchemaGenerator().get_schema(public=True)["paths"].items():
        if "get" not in operations or "/review/" in path:
            continue
        takes = {each["name"] for each in operations["get"].get("parameters", ())}
        given = {name: value for name, value in {"rule": "majority", "format": "jsonl"}.items() if name in takes}
        for key in [each.key for each in project.question_list] if "question" in takes else [None]:
            reply = api("manager", "get", path.format(slug="study", **ids), given | ({"question": key} if key else {}))
            if reply.status_code != 200 or not reply.getvalue():
                refused.add((path.split("{slug}/")[1], reply.status_code))
    # These need a name or a label, or a job that this study has not run.
    assert refused == {
        *[("estimate/", 409), ("markings/preview/", 400), ("predictions/", 400)],
        *[("items/{item_id}/similar/", 409), ("prompt/trial/", 404)],
    }


def run_commands(command, project, folder):
    output = ["-o", folder / "output"]
    for format in ("jsonl", "csv", "label-studio"):
        command("export", "study", "--format", format, *output)
    command("gazetteer", "export", "study", *output)
    command("agreement", "study")
    command("questions", "study")
    command("release", "list", "study")
    command("settle", "study", "--rule", "dawid-skene", "--preview")
    command("settle", "study", "--list")
    command("undo-import", "study", "--list")
    about = ["study", "--question", "late"]
    command("agreement", *about, "--by", busy.TRAIT)
    command("analyse", *about, "errors", "--column", "site", *output)
    command("labels", *about)
    with pytest.raises(CommandError, match="each answer to “order” is a ranking"):
        command("analyse", "study", "rate", "--question", "order", "--column", "site")


def test_every_page_operation_and_command_reads_a_busy_study(cast, command, unfocused, tmp_path, settings):
    settings.API_REQUESTS_PER_MINUTE = 10_000
    project = cast.project("questions", (), questions=QUESTIONS)

    def change_questions():
        as_manager = {"actor": cast.manager, "project": busy.fresh(project)}
        questionnaire.add_question(**as_manager, entry=question("late", "label", labels=LABELS))
        questionnaire.change_question(**as_manager, key="types", fields={"retired": True})

    project = busy.fill(cast, project, midway=change_questions)
    assert set(Final.objects.values_list("source", flat=True)) == {"unanimous", "majority", "adjudicated"}
    crawl_pages(cast, project)
    call_api(cast, project)
    run_commands(command, project, tmp_path)
    assert not unfocused


def test_an_only_question_is_imported_without_the_answers_that_lack_it(cast):
    project = cast.project()
    readings = [{"annotator": "x", "answers": {}}, {"annotator": "y", "label": "yes"}]
    job = busy.load(cast, project, [{"text": "A", "annotations": readings}, {"text": "B", "final": {"answers": {}}}])
    assert [each.answer for each in Annotation.objects.all()] == [{"label": "yes"}] and not Final.objects.exists()
    assert "annotations left out, having no answer to the question: 1" in job.details


def test_a_question_that_was_passed_over_cannot_become_the_only_one(cast):
    optional = [question(key, "label", labels=LABELS, required=False) for key in ("first", "second")]
    project = cast.project("questions", (), questions=optional)
    cast.items(project, 1)
    cast.label_next(cast.ann, project)
    with pytest.raises(Refused, match="leave only “first”, which some answers pass over"):
        questionnaire.delete_question(actor=cast.manager, project=project, key="second")


def test_free_text_alone_is_never_said_to_agree(cast):
    busy.fill(cast, cast.project("text", ()))
    client = cast.client(cast.manager)
    for path, false in {"items": "no answer", "agreement/headline": "alpha", "calibration/1": "No difference"}.items():
        reply = client.get(f"/p/study/{path}/")
        assert reply.status_code == 200 and false not in reply.text
