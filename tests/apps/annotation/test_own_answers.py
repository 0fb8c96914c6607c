import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from apps.annotation.models import Lease, Retest

PAGE = "/p/study/my-answers/"


@pytest.fixture
def project(cast):
    project = cast.study()
    cast.load(project, [{"id": word, "text": f"The {word} remark"} for word in ("first", "second", "third")])
    cast.label_next(cast.ann, project, severity="mild", types=["racist"], why="Étrange tone")
    cast.label_next(cast.ann, project, severity="none")
    cast.label_next(cast.ben, project, severity="strong", types=["sexist"], why="A secret")
    return project


def listed(client, **search):
    return [(line.item.key, line.answer["severity"]) for line in client.get(PAGE, search).context["lines"]]


def test_an_annotator_finds_their_own_answers_and_nobody_elses(cast, project):
    client = cast.client(cast.ann)
    assert listed(client) == [("second", "none"), ("first", "mild")]
    assert listed(client, q="REMARK second") == [("second", "none")]
    assert listed(client, q="étrange") == listed(client, label="types:racist") == [("first", "mild")]
    assert listed(client, q="secret") == listed(client, label="severity:strong") == listed(client, label="x") == []
    assert listed(client, q="third", page="x") == []


def test_a_retest_hides_the_first_answer_and_then_stands_in_for_it(cast, project):
    client, lease = cast.client(cast.ann), Lease.objects.filter(annotator=cast.ann, item__key="first")
    lease.update(is_retest=True, state=Lease.State.HELD)
    assert listed(client) == [("second", "none")]

    lease.update(state=Lease.State.ANSWERED)
    again = {"answer": {"severity": "strong", "types": [], "why": "Worse"}, "at": timezone.now()}
    Retest.objects.create(project=project, item=lease.get().item, annotator=cast.ann, **again)
    assert listed(client) == [("first", "strong"), ("second", "none")]
    assert listed(client, label="severity:strong", q="worse") == [("first", "strong")]


def test_more_answers_take_no_more_queries(cast, project):
    client, counts = cast.client(cast.ann), []
    for _ in range(2):
        with CaptureQueriesContext(connection) as queries:
            client.get(PAGE)
        counts.append(len(queries))
        if len(counts) == 1:
            cast.label_next(cast.ann, project, severity="none")
    assert counts[0] == counts[1]
