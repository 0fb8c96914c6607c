import csv
import io
import json
import re
from collections import Counter
from xml.etree import ElementTree

import pytest
from django.core.management import call_command
from django.urls import reverse

from apps.annotation.models import Exposure
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange.exporting import export, label_studio_config
from apps.exchange.importing.options import ImportOptions
from apps.exchange.selection import Selection, selected
from apps.exchange.services import import_file
from apps.projects.models import Member
from apps.review.models import SampledPost
from tests.apps.api.conftest import Api
from tests.apps.exchange.exports import exported, lines
from tests.apps.exchange.study import QUESTIONS, random_study, rated

MILD = {"severity": "mild", "types": ["sexist"]}


def written(cast, project, format="jsonl", **options):
    options = {"finals_only": False, "notes": Counter(), **options}
    return b"".join(export(actor=cast.manager, project=project, format=format, **options))


def copied(cast, content, tmp_path):
    copy, path = cast.study(QUESTIONS, slug="copy"), tmp_path / "export"
    path.write_bytes(content)
    import_file(
        actor=cast.manager, project=copy, path=path, options=ImportOptions(), find_names=None, progress=lambda *_: None
    )
    return lines(exported(cast, copy))


def read(key, *answers, **more):
    annotations = [{"annotator": f"r{n}", "answers": each} for n, each in enumerate(answers)]
    return {"id": key, "text": f"Text {key}", "annotations": annotations, **more}


@pytest.fixture
def study(cast):
    project = cast.study()
    none = {"severity": "none"}
    cast.load(
        project,
        [read("agreed", MILD | {"why": "SECRET"}, MILD), read("clean", none, none), read("split", MILD, MILD, none)],
    )
    return project


@pytest.mark.parametrize("format", ["jsonl", "parquet"])
def test_random_answers_and_parts_survive_export_and_import_whole(cast, tmp_path, format):
    project, rows = random_study(cast)
    ours = lines(exported(cast, project))
    for row, line in zip(rows, ours, strict=True):
        for each in line["annotations"]:
            each.get("prelabel", {}).pop("tagger", None)
        assert {key: line[key] for key in row} == row
    assert copied(cast, written(cast, project, format, soft_labels=True), tmp_path) == lines(exported(cast, project))


@pytest.mark.parametrize("format", ["csv", "xlsx", "label-studio"])
def test_tables_and_label_studio_bring_back_each_persons_answers_and_the_parts(cast, tmp_path, format):
    def essence(line):
        answers = {each["annotator"]: each["answers"] for each in line["annotations"]}
        return answers, *(line.get(key) for key in ("id", "parts", "meta", "final", "predictions"))

    project, notes = random_study(cast)[0], Counter()
    content = written(cast, project, format, notes=notes, soft_labels=format != "label-studio")
    assert list(map(essence, copied(cast, content, tmp_path))) == list(map(essence, lines(exported(cast, project))))
    assert notes["retests not written"] and notes["records of the order in which candidates were shown not written"]


def test_a_table_has_columns_for_each_question(cast, study):
    *_, split = rows = list(csv.DictReader(io.StringIO(written(cast, study, "csv", soft_labels=True).decode())))
    assert [rows[0][name] for name in ("final:severity", "final:types", "final:why")] == ["mild", "sexist", ""]
    assert [split[f"annotator:r2:{key}"] for key in ("severity", "types")] == ["none", ""]
    assert [split[name] for name in ("votes:severity", "share:none:severity", "votes:types")] == ["3", "0.333333", "2"]


def test_a_format_of_one_answer_asks_which_question_and_counts_the_rest(cast, study):
    with pytest.raises(Refused, match="Choose severity or types with --question"):
        exported(cast, study, "huggingface")
    notes = Counter()
    rows = lines(exported(cast, study.about("types"), "huggingface", notes=notes))
    assert rows == [{"id": "agreed", "text": "Text agreed", "labels": ["sexist"]}]
    assert notes["answers to other questions left out"] == 10
    assert notes["annotations left out, having no answer to the question"] == 3
    assert notes["finals left out, having no answer to the question"] == 1


@pytest.mark.parametrize("format", ["jsonl", "csv", "label-studio", "doccano", "prodigy", "huggingface"])
def test_the_only_questions_key_does_not_show_in_its_export(cast, format):
    plain = cast.project(slug="plain")
    keyed = cast.study([{"key": "tone", "kind": "label", "labels": ["yes", "no"]}])
    seen = {"tagger": "t", "label": "no"}
    annotations = [{"annotator": name, "label": "yes", "prelabel": seen} for name in ("r1", "r2")]
    for project in (plain, keyed):
        cast.load(project, [{"id": "1", "text": "Hi", "annotations": annotations, "prediction": seen}])
    # As sets of words, since PostgreSQL orders an object's keys by their length.
    words = (sorted(re.findall(r"[\w.-]+", exported(cast, each, format))) for each in (keyed, plain))
    assert next(words) == next(words)


def test_filters_are_about_one_question(cast, study):
    def keys(project, **filters):
        return sorted(item.key for item in selected(project, Selection(**filters)))

    assert keys(study, label="none") == keys(study, label="severity=none") == ["clean"]
    assert keys(study.about("why"), label="types=sexist") == ["agreed"]
    assert (keys(study, annotator="r2"), keys(study.about("types"), annotator="r2")) == (["split"], [])
    twice = cast.study([{"key": key, "kind": "label", "labels": ["yes"]} for key in "ab"], slug="twice")
    with pytest.raises(Refused, match="Give a=yes or b=yes"):
        keys(twice, label="yes")


def test_the_labelling_config_has_a_control_for_every_result_and_a_key_for_every_object(cast):
    project = random_study(cast, 5)[0]
    view = ElementTree.fromstring(label_studio_config(actor=cast.manager, project=project))
    controls = {each.get("name"): (each.tag.lower(), each.get("toName")) for each in view.iterfind(".//*[@toName]")}
    assert list(controls) == [each["key"] for each in QUESTIONS]
    assert view.find("View[@whenTagName='severity'][@whenChoiceValue='mild,strong']/Choices").get("name") == "types"
    for task in json.loads(exported(cast, project, "label-studio")):
        assert all(each.get("value")[1:] in task["data"] for each in view.iterfind(".//*[@name][@value]"))
        assert [each["id"] for each in task["data"]["candidates"]] == ["a", "b"]
        for result in (each for annotation in task["annotations"] for each in annotation["result"]):
            assert controls[result["from_name"]] == (result["type"], result["to_name"])


@pytest.mark.django_db(transaction=True)
def test_the_page_the_command_and_the_api_give_the_same_files(cast, study, tmp_path):
    wanted = written(cast, study.about("severity"), "csv", soft_labels=True)
    manager, url = cast.client(cast.manager), reverse("export", args=["study"])
    form = {"content": "everything", "format": "csv", "question": "severity", "soft_labels": "on"}
    assert manager.post(url, form).getvalue() == wanted
    call_command("export", "study", format="csv", question="severity", soft_labels=True, output=tmp_path / "file")
    assert (tmp_path / "file").read_bytes() == wanted
    api = Api(cast)
    assert api("manager", "get", "export/?format=csv&question=severity&soft_labels=true").getvalue() == wanted
    assert "Choose which, under Questions" in manager.post(url, {"content": "finals", "format": "doccano"}).text
    config = manager.post(url, {"content": "finals", "format": "label-studio", "config": ""}).content
    assert config == api("manager", "get", "export/label-studio-config/").getvalue() and b"TextArea" in config
    assert api("judge", "get", "finals/").json()["results"][0]["final"] == {"answers": MILD, "source": "unanimous"}


def test_soft_labels_come_only_when_asked_for_and_count_as_seeing_the_answers(cast):
    project = cast.project()
    Member.objects.create(project=project, user=cast.manager, role="annotator")
    cast.load(
        project, [*rated(3, 12), {"id": "open", "text": "Hm", "annotations": [{"annotator": "r", "label": "no"}]}]
    )
    first, *_, last = lines(written(cast, project, soft_labels=True).decode())
    assert first["soft_labels"]["shares"] == {"yes": 0.666667, "no": 0.333333}
    assert sum(first["soft_labels"]["posteriors"].values()) == pytest.approx(1, abs=1e-5)
    assert last["soft_labels"]["votes"] == 1
    assert Exposure.objects.filter(user=cast.manager, item__key="open").exists()
    assert "soft_labels" not in exported(cast, project)
    with pytest.raises(Refused, match="not in doccano"):
        written(cast, project, "doccano", soft_labels=True)


def test_free_text_on_a_sampled_post_is_withheld(cast, study):
    SampledPost.objects.create(item=Item.objects.get(key="agreed"))
    assert lines(exported(cast, study))[0]["annotations"][0]["answers"]["why"] == "[withheld]"
    assert not any("SECRET" in exported(cast, study, format) for format in ("jsonl", "csv", "label-studio"))


def traits_in(content):
    return {each["annotator"]: each.get("traits") for each in lines(content.decode())[0]["annotations"]}


def test_traits_go_out_under_pseudonyms_and_the_log_says_which(cast):
    project = cast.project()
    rows = rated(traits=lambda n: {"gender": "mf"[n % 2], "town": "SECRET"})
    cast.load(project, [row | {"comments": [{"by": "rater1", "text": "SECRET"}]} for row in rows])
    content = written(cast, project, traits=["gender"])
    assert b"rater" not in content and b"SECRET" not in content
    assert Counter(each["gender"] for each in traits_in(content).values()) == {"m": 6, "f": 6}
    assert Event.objects.get(action="traits.shared").data == {"names": ["gender"], "raters": 12, "where": "an export"}
    for options, message in (
        ({"traits": ["age"]}, "no trait “age”. They have: gender, town"),
        ({"traits": ["town"]}, "no two groups of 5"),
        ({"traits": ["gender"], "format": "csv"}, "not csv"),
        ({"traits": ["gender"], "selection": Selection(annotator="rater1")}, "which traits are theirs"),
    ):
        with pytest.raises(Refused, match=message):
            written(cast, project, **options)


def test_two_files_with_one_trait_each_do_not_add_up_to_a_rare_combination(cast):
    project = cast.project()
    # Both traits have large groups, but only one rater is an old man.
    cast.load(
        project,
        rated(21, traits=lambda n: {"gender": "mf"[n > 10], "age": "old" if n in (0, *range(16, 21)) else "young"}),
    )
    assert all(traits_in(written(cast, project, traits=["gender"])).values())
    ages = Counter(each and each["age"] for each in traits_in(written(cast, project, traits=["age"])).values())
    assert ages[None] >= 5 and ages["old"] in (0, 5)
