"""Predictions from outside: by file, round after round, and back out again."""

import io
import json
from importlib import import_module

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command

from apps.corpus.models import Item
from apps.exchange.undoing.services import start_undo
from apps.exchange.withholding import withhold
from apps.formats import native
from apps.formats.records import Record
from apps.jobs import running
from apps.jobs.models import Job
from apps.labels.services import merge_labels, rename_label, undo_merge
from apps.projects.models import Member, Project
from apps.taggers import choosing, imported, sources
from apps.taggers.models import FormerPrediction, Prediction
from workers.tasks import HANDLERS

FULL = {"tagger": "m", "label": "no", "probabilities": {"yes": 0.25, "no": 0.75}, "rationale": "=It says “no”,\nso."}


def run(*arguments):
    out = io.StringIO()
    call_command(*map(str, arguments), stdout=out, stderr=io.StringIO())
    return out.getvalue().strip()


@pytest.fixture
def load(tmp_path):
    def load(content, *flags, slug="study"):
        (tmp_path / "in").write_text(content if isinstance(content, str) else "\n".join(map(json.dumps, content)))
        return run("import", slug, tmp_path / "in", *flags)

    return load


@pytest.fixture
def exported(tmp_path):
    def exported(slug="study"):
        run("export", slug, "-o", tmp_path / "out")
        return [json.loads(line) for line in (tmp_path / "out").read_text().splitlines()]

    return exported


@pytest.fixture
def project(cast):
    cast.items(project := cast.project(), 2)
    return project


def shown():
    return dict(Prediction.objects.filter(is_prelabel=True).values_list("item__key", "tagger"))


@pytest.mark.once
@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ([{"id": "i0", "prediction": FULL}], []),
        ([{"id": "i0", "predictions": [FULL | {"tagger": None}]}], ["--tagger", "m"]),
        ([{"id": "i0", **FULL}], []),
        (
            "id,label,probs,reason\ni0,No,\"{'yes': 0.25, 'no': 0.75}\",\"=It says “no”,\nso.\"\ni1,,,\n",
            ["--tagger", "m"],
        ),
    ],
)
def test_predictions_come_without_their_texts_and_make_no_final(project, load, exported, content, flags):
    assert load(content, *flags) == "Added 1 prediction."
    assert exported()[0] == {"id": "i0", "text": "Text number 0", "prediction": FULL | {"score": 0.75}}


@pytest.mark.once
def test_a_table_has_a_column_for_each_model_beside_peoples_answers(cast, load, exported):
    cast.project()
    table = "id,text,label,gpt,llama\n1,Hello there,yes,no,\n2,Goodbye now,no,,yes\n"
    assert load(table, "--column", "gpt=prediction", "--column", "llama=prediction").endswith(
        "2 finals, 2 predictions."
    )
    assert [row["prediction"] for row in exported()] == [
        {"tagger": "gpt", "label": "no"},
        {"tagger": "llama", "label": "yes"},
    ]


@pytest.mark.once
def test_the_next_round_is_not_taken_for_finals_when_its_tagger_is_forgotten(project, load):
    load("id,label,score\ni0,yes,0.5\n", "--tagger", "m")
    with pytest.raises(CommandError, match=r"(?s)held a model’s predictions.*--tagger m"):
        load("id,label,score\ni0,no,0.6\n")


@pytest.mark.once
def test_faults_name_their_lines(project, load):
    faults = [
        ({"probabilities": [0.2, 0.8]}, "must be a JSON object"),
        ({"probabilities": {"yes": 80}}, 'from 0 to 1, but "yes" has 80'),
        ({"probabilities": {"yes": 0.8, "no": 0.8}}, "add up to 1.6"),
        ({"probabilities": {"maybe": 0.1}}, "“maybe” is not one of"),
        ({"rationale": 4}, "rationale of the prediction must be a string"),
    ]
    with pytest.raises(CommandError) as refusal:
        load([{"id": f"n{n}", "text": "Hi", "prediction": FULL | fault} for n, (fault, _) in enumerate(faults)])
    for number, (_, words) in enumerate(faults, 1):
        assert any(f"line {number}:" in line.lower() and words in line for line in str(refusal.value).splitlines())


@pytest.mark.once
@pytest.mark.parametrize("format", ["jsonl", "csv", "parquet"])
def test_details_of_several_questions_come_back_from_an_export(cast, load, exported, tmp_path, format):
    cast.study(), cast.study(slug="copy")
    answers = {"severity": "mild", "types": ["racist"]}
    shares = {"severity": {"mild": 0.5, "none": 0.25}, "types": {"racist": 0.75, "sexist": 0.5}}
    made = {"tagger": "m", "answers": answers, "probabilities": shares, "rationale": FULL["rationale"]}
    load([{"id": "1", "text": "Hi", "prediction": made}])
    run("export", "study", "--format", format, "-o", tmp_path / "file")
    run("import", "copy", tmp_path / "file")
    assert exported("copy") == exported() == [{"id": "1", "text": "Hi", "prediction": made | {"score": 0.5}}]


@pytest.mark.once
@pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx", "parquet", "doccano"])
def test_a_prediction_that_is_not_shown_is_exported_too(cast, load, exported, tmp_path, format):
    cast.project(labels=("yes", "no"))
    load([{"id": "1", "text": "Hi", "prediction": FULL}])
    shown = exported()
    run("predictions", "study", "--show-nobody")
    run("export", "study", "--format", format, "-o", tmp_path / "file")
    run("predictions", "study", "--delete", "m")
    run("predictions", "study", "--show-automatic")
    run("import", "study", tmp_path / "file")
    assert exported() == shown


def test_probabilities_follow_a_rename_and_a_merge(cast, load):
    project = cast.project(labels=("yes", "no", "maybe"))
    load([{"text": "Hi", "prediction": FULL | {"probabilities": {"yes": 0.1, "no": 0.7, "maybe": 0.2}}}])
    given, ids = {"actor": cast.manager, "project": project}, {it.name: it.pk for it in project.question.label_list}
    merge = merge_labels(**given, label_id=ids["maybe"], into_id=ids["yes"])
    rename_label(**given, label_id=ids["yes"], name="oui")
    assert Prediction.objects.get().probabilities == {"oui": 0.3, "no": 0.7}
    undo_merge(**given, merge=merge)
    assert Prediction.objects.get().probabilities == {"oui": 0.1, "no": 0.7, "maybe": 0.2}


def test_rounds_keep_the_order_up_and_the_database_small(cast, project, load):
    Project.objects.update(serves_uncertain=True, random_percent=0)
    load("id,label\ni0,yes\n", "--tagger", "other")
    run("predictions", "study", "--show-nobody")
    rounds = []
    for number in range(1, 7):
        load(f"id,label,score\ni{number % 2},yes,0.{number}\ni{1 - number % 2},no,0.9{number}\n", "--tagger", "m")
        rounds.append(Job.objects.latest("pk"))
        run("predictions", "study", "--show", "m") if number == 1 else None
        assert Item.objects.order_by("rank")[0].key == f"i{number % 2}"
    assert FormerPrediction.objects.count() == 2 * imported.ROUNDS_KEPT
    start_undo(actor=cast.manager, project=project, job=rounds.pop())
    assert Item.objects.order_by("rank")[0].key == "i1"
    assert sorted(Prediction.objects.filter(is_prelabel=True).values_list("score", flat=True)) == [0.5, 0.95]
    for job in reversed(rounds):
        start_undo(actor=cast.manager, project=project, job=job)
    assert list(Prediction.objects.values_list("tagger", "is_prelabel")) == [("other", False)]


def test_imports_that_were_counted_by_item_can_be_undone_after_the_upgrade(cast, project, load):
    jobs = []
    for tagger, label in (("m", "yes"), ("other", "yes"), ("m", "no")):
        load(f"id,label\ni0,{label}\n", "--tagger", tagger)
        jobs.append(Job.objects.latest("pk"))
    for model, column in (
        (Prediction, "import_number"),
        *((FormerPrediction, it) for it in ("import_number", "replaced_by")),
    ):
        counts = {job.pk: count for count, job in enumerate(jobs)}
        for pk, number in list(model.objects.values_list("pk", column)):
            model.objects.filter(pk=pk).update(**{column: counts[number]})
    import_module("apps.exchange.migrations.0004_predictions_name_their_import").name_the_imports(apps, None)
    for left in ([("m", "yes"), ("other", "yes")], [("m", "yes")], []):
        start_undo(actor=cast.manager, project=project, job=jobs.pop())
        assert sorted((each.tagger, each.answer["label"]) for each in Prediction.objects.all()) == left


@pytest.mark.once
def test_a_large_project_switches_in_a_job_and_newer_predictions_do_not_wait_for_it(cast, project, load, monkeypatch):
    monkeypatch.setattr(choosing, "_MOST_ITEMS_WITHOUT_WORKER", 1)
    load([{"id": "i0", "prediction": FULL}])
    job = choosing.start_showing(actor=cast.manager, project=project, mode=choosing.NOBODY)
    load([{"id": "i1", "prediction": FULL}])
    assert (
        shown() == {"i0": "m"}
        and "has not reached every item" in cast.client(cast.manager).get("/p/study/taggers/").text
    )
    running.run(job.pk, HANDLERS)
    assert shown() == {}


@pytest.mark.once
def test_a_rationale_is_withheld_with_its_text():
    record = Record("Secret", prediction=native.Prediction("m", {"label": "no"}, rationale="It says “Secret”."))
    withhold(record, free_text=())
    assert "Secret" not in str(native.from_record(record))


def test_only_the_chosen_tagger_is_shown_and_the_rest_are_still_exported(project, load, exported):
    load([{"id": "i0", "predictions": [FULL, FULL | {"tagger": "b"}]}, {"id": "i1", "prediction": FULL}])
    assert run("predictions", "study", "--show", "b") == "Only b is shown. 1 item has its pre-label."
    assert shown() == {"i0": "b"}
    assert exported()[1].keys() == {"id", "text", "predictions"}
    assert run("predictions", "study", "--delete", "b").startswith("Deleted 1 prediction of b.")
    load("id,label\ni1,yes\n", "--tagger", "c")
    assert shown() == {}
    load("id,label\ni1,yes\n", "--tagger", "b")
    assert shown() == {"i1": "b"}
    run("predictions", "study", "--show-automatic")
    listed = json.loads(run("predictions", "study", "--json"))["taggers"]
    assert [(it["name"], it["predictions"], it["prelabels"]) for it in listed] == [
        ("b", 1, 0),
        ("c", 1, 0),
        ("m", 2, 2),
    ]


@pytest.mark.once
def test_two_versions_under_one_name_are_two_taggers_whatever_their_order(project, load):
    one, two = FULL | {"version": 1}, {"tagger": "m", "label": "yes", "version": 2}
    load([{"id": "i0", "predictions": [one, two]}, {"id": "i1", "predictions": [two, one]}])
    found = sources.answers_of(sources.find(project.question, "m v2")).answers
    assert list(found.values()) == [{"label": "yes"}] * 2
    run("predictions", "study", "--show", "m v1")
    assert list(Prediction.objects.filter(is_prelabel=True).values_list("number", flat=True)) == [1, 1]


@pytest.mark.once
def test_a_manager_who_annotates_gives_an_item_up_to_see_what_the_taggers_said(cast, project, load):
    load([{"id": "i0", "predictions": [FULL, FULL | {"tagger": "second", "rationale": "<b>bold</b>"}]}])
    address, client = f"/p/study/items/{Item.objects.get(key='i0').pk}/", cast.client(cast.manager)
    assert "&lt;b&gt;bold" in client.get(address).text
    Member.objects.create(project=project, user=cast.manager, role="annotator")
    assert "bold" not in client.get(address).text
    assert "bold" in client.post(address, {"show": "taggers"}, follow=True).text
    assert cast.label_next(cast.manager, project, label="yes").key == "i1"
