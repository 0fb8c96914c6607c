"""Saves that overlap. On PostgreSQL, each statement of a transaction sees what others have committed by then."""

import uuid

import pytest
from django.db import connection

from apps.jobs import services as jobs
from apps.taggers.models import Prediction, Version
from apps.taggers.services import save_predictions


@pytest.fixture
def project(cast):
    return cast.project()


@pytest.fixture
def prelabel(cast, project):
    [item] = cast.items(project, 1)
    job = jobs.start(actor=cast.manager, project=project, name="train", title="", queue="", arguments={}, send=False)
    numbers = {"number": 1, "seed": 0, "learned_from": 0}
    version = Version.objects.create(project=project, question=project.question, job=job, key=uuid.uuid4(), **numbers)
    return lambda label: save_predictions(
        actor=cast.manager, version=version, predictions=[Prediction(item=item, answer={"label": label})]
    )


def just_before(statement, action):
    waiting = [action]

    def interleave(execute, sql, *rest):
        if sql.startswith(f'{statement} "taggers_prediction"') and waiting:
            waiting.pop()()
        return execute(sql, *rest)

    return connection.execute_wrapper(interleave)


def stored():
    return {(each.answer["label"], each.is_prelabel) for each in Prediction.objects.all()}


def test_a_prelabel_that_another_worker_saves_meanwhile_stays_the_prelabel(prelabel):
    with just_before("UPDATE", lambda: prelabel("no")):
        prelabel("yes")
    assert stored() == {("no", True)}


def test_an_import_keeps_its_prediction_beside_a_prelabel_that_is_saved_meanwhile(cast, project, prelabel):
    with just_before("INSERT INTO", lambda: prelabel("no")):
        cast.load(project, [{"id": "i0", "text": "Text number 0", "prediction": {"tagger": "theirs", "label": "yes"}}])
    assert stored() == {("no", True), ("yes", False)}
