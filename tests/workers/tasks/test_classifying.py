import io

import pytest
from django.core.management import call_command
from django.urls import reverse

from apps.dashboard import steps
from apps.taggers.models import Prediction, Version
from tests import tiny_models

pytestmark = pytest.mark.once

WORDS = {"none": "hey guys", "sport": "dear sam", "bad-faith argument": "please mira"}
OPEN = [{"id": "open", "text": "dear sam"}]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return str(tiny_models.encoder(tmp_path_factory.mktemp("encoder")))


def rows(count, answer=lambda label: {"label": label}):
    labels = [list(WORDS)[n % 3] for n in range(count)]
    return [
        {"id": f"f{n}", "text": f"{WORDS[label]} {n}", "meta": {"toxicity": "0.9", "thread": n}, **answer(label)}
        for n, label in enumerate(labels)
    ]


def run(command, base, *settings):
    output = io.StringIO()
    given = [f"--set={setting}" for setting in ("epochs=25", "learning_rate=0.003", *settings)]
    call_command(command, "study", "--tagger=classifier", f"--base={base}", *given, stdout=output, stderr=output)
    return output.getvalue()


def test_a_rhetoric_project_gets_table_3_and_prelabels(cast, encoder):
    project = cast.project("rhetoric", ())
    cast.load(project, [*rows(30), *OPEN])
    output = run("train", encoder, "score_column=toxicity", "group=thread")
    assert "rhetoric against none, 2 of 3 test finals" in output and "sport against the rest" in output
    assert "Column “toxicity”    AUC 0.50  precision 0.67  recall 1.00  F1 0.80" in output
    assert "Classifier           AUC 1.00  precision 1.00  recall 1.00  F1 1.00" in output
    call_command("prelabel", "study", stdout=io.StringIO(), stderr=io.StringIO())
    assert (Prediction.objects.get().answer, Version.objects.count()) == ({"label": "sport"}, 1)

    manager, url = cast.client(cast.manager), reverse("version", args=["study", 1])
    page = manager.get(url).text
    assert all(words in page for words in ("rhetoric against none", "Column “toxicity”", "0.67", "n/a"))
    assert "erased" not in page
    Version.objects.update(saw_erased=True)
    assert "has since been erased" in manager.get(url).text


def test_a_multilabel_project_is_prelabelled_with_sets(cast, encoder):
    project = cast.project("multilabel", ("a", "b", "unused"))
    cast.load(project, [*rows(30, lambda label: {"labels": ["a", "b"] if label == "sport" else []}), *OPEN])
    run("prelabel", encoder)
    assert Prediction.objects.get().answer == {"labels": ["a", "b"]}
    assert [table["title"].split()[0] for table in Version.objects.get().scores["tables"]] == ["a", "b", "unused"]


def test_prelabelling_is_urged_only_once_there_are_finals_to_learn_from(cast):
    project = cast.project("rhetoric", ())
    manager, url = cast.client(cast.manager), reverse("taggers", args=["study"])
    cast.load(project, [*rows(19), *OPEN])
    assert not steps._prelabels_are_due(project) and "needs 1 more" in manager.get(url).text
    cast.load(project, rows(20)[19:])
    assert steps._prelabels_are_due(project) and "more before" not in manager.get(url).text


def test_a_version_from_before_a_setting_existed_is_not_trained_again(cast, encoder):
    cast.load(cast.project("rhetoric", ()), [*rows(30), *OPEN])
    run("train", encoder, "epochs=1")
    settings = Version.objects.get().settings
    del settings["recipe"]
    Version.objects.update(settings=settings)
    run("prelabel", encoder, "epochs=1")
    assert Version.objects.count() == 1
