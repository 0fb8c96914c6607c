import csv
import json
import random
import re
from collections import Counter, defaultdict

import pytest
import yaml
from django.core.files.storage import default_storage
from django.core.management import call_command
from django.urls import reverse
from django.utils import timezone

from apps.agreement.report import overall
from apps.agreement.snapshot import Snapshot
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import import_file
from apps.labels.services import merge_labels
from apps.questions.models import Question
from apps.questions.services import add_question
from apps.releases.earlier import holds_todays_finals
from apps.review.models import SampledPost
from apps.splits.assignment import SplitItem, SplitOptions, assign_splits, strata_of
from tests.apps.exchange.exports import exported, lines
from tests.apps.exchange.study import QUESTIONS, random_study, rated
from tests.apps.exchange.test_exporting_questions import MILD, read
from tests.shared_data import shared


def assert_typed(value, feature):
    """`datasets` fills in a key that a row lacks, and refuses one that the card does not declare."""
    if "list" in feature:
        for each in value:
            assert_typed(each, {"struct": feature["list"]})
    elif "struct" in feature:
        declared = {each["name"]: each for each in feature["struct"]}
        for key, each in value.items():
            assert_typed(each, declared[key])
    else:
        assert isinstance(value, list) == ("sequence" in feature) and not isinstance(value, dict)


def assert_all_typed(made):
    features = yaml.safe_load(made.card.split("\n---\n")[0])["dataset_info"]["features"]
    assert_typed(made.lines.values(), {"list": features})


def test_a_crowd_corpus_is_released_whole_with_soft_labels_and_the_chosen_traits(cast, release):
    project, path = cast.project(labels=()), shared("popquorn/offensiveness.csv")
    columns = {"id_column": "instance_id", "annotator_column": "user_id", "label_column": "offensiveness"}
    cast.load(project, path.read_text(encoding="utf-8"), **columns)
    made = release(project, traits=["gender", "race"])
    votes = defaultdict(list)
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            votes[row["instance_id"]].append(float(row["offensiveness"]))
    assert made.lines.keys() == votes.keys() and len(votes) == 500
    for key, line in made.lines.items():
        soft, given = line["soft_labels"], votes[key]
        assert soft["votes"] == len(line["annotations"]) == len(given)
        assert all(share == round(given.count(float(label)) / len(given), 6) for label, share in soft["shares"].items())
        assert sum(soft["posteriors"].values()) == pytest.approx(1, abs=1e-5)
    raters = {each["annotator"]: each.get("traits", {}) for line in made.lines.values() for each in line["annotations"]}
    groups = Counter(tuple(each.items()) for each in raters.values())
    assert len(raters) == 262 and min(groups.values()) >= 5 and groups[()] < 26
    assert {name for group in groups for name, _ in group} == {"gender", "race"}
    assert "Native American" not in json.dumps(raters)
    assert "include the annotators’ “gender” and “race”" in made.card and "overconfident" in made.methods
    assert "not calibrated" in made.methods and "pulls Cohen’s kappa" in made.methods
    kappa = made.manifest["agreement"]["cohen_kappa"]
    assert kappa["ci"][0] + 0.003 < kappa["value"] < kappa["ci"][1] - 0.003
    assert Event.objects.get(action="traits.shared").data["names"] == ["gender", "race"]
    assert_all_typed(made)


def test_a_release_of_several_questions_imports_again_whole(cast, release, tmp_path):
    def essence(project):
        kept = ("answers", "prelabel", "retests", "shown_order")
        return {
            line["id"]: (
                *(line.get(key) for key in ("parts", "final")),
                line.get("meta", {}).get("site"),
                sorted(json.dumps([each.get(key) for key in kept], sort_keys=True) for each in line["annotations"]),
            )
            for line in lines(exported(cast, project))
        }

    project, copy = random_study(cast)[0], cast.study(QUESTIONS, slug="copy")
    made = release(project, columns=["site"], free_text=["why"])
    assert_all_typed(made)
    with default_storage.open(made.release.file) as file:
        (tmp_path / "release.zip").write_bytes(file.read())
    arguments = {"options": ImportOptions(), "find_names": None, "progress": lambda *_: None}
    import_file(actor=cast.manager, project=copy, path=tmp_path / "release.zip", **arguments)
    assert essence(copy) == essence(project) and len(made.lines) == 30
    for key in ("severity", "types", "order"):
        alpha = overall(copy.about(key)).measures["alpha"].value
        assert made.manifest["agreement"][key]["alpha"]["value"] == pytest.approx(alpha)
    order = made.card.partition("## Question: order")[2].partition("## Question: names")[0]
    assert "agreement with oneself" in order and made.manifest["questions"][3]["position_bias"]
    assert not re.search(r"\br[123]\b", made.everything)
    assert holds_todays_finals(project, made.release, made.manifest["items"] - made.manifest["disputed"])


@pytest.fixture
def study(cast):
    project, none = cast.study(), {"severity": "none"}
    rows = [read(f"m{n}", MILD | {"why": "As judge says, SECRET"}, MILD) for n in range(10)]
    cast.load(project, rows + [read(f"n{n}", none, none) for n in range(30)])
    return project


def test_the_card_says_who_was_asked_and_which_items_never_were(cast, study, release):
    add_question(study, key="irony", kind="label", labels=["yes", "no"])
    late = {"severity": "none", "irony": "yes"}
    cast.load(study, [read(f"late{n}", late, late) for n in range(10)])
    made = release(study)
    assert "only of readers who had answered “severity” with mild or strong. It is answered in 20 " in made.methods
    assert [(each["key"], each["items_never_asked"]) for each in made.manifest["questions"]] == [
        *(("severity", 0), ("types", 0), ("irony", 40))
    ]
    assert "has the key: m0, m1, " in made.card and "n9 and 20 more" in made.card
    assert made.manifest["splits"][2]["labels"] == {
        "severity": {"mild": 1, "none": 4},
        "types": {"sexist": 1},
        "irony": {"yes": 1},
    }


def test_free_text_stays_out_unless_it_is_asked_for_and_then_loses_its_usernames(cast, study, release):
    made, manager = release(study), cast.client(cast.manager)
    assert "SECRET" not in made.everything and "answers to “why” are left out" in made.card
    page = manager.get(reverse("releases-show", args=["study", made.release.pk])).text
    assert "Left out, since it may quote or name people: why" in page
    assert "As [name] says, SECRET" in release(study, "v2", free_text=["why"]).everything
    assert manager.get(reverse("releases-new", args=["study"])).context["form"]["free_text"].value() == []
    SampledPost.objects.create(item=Item.objects.get(key="n0"))
    with pytest.raises(Refused, match="may quote the project’s sampled posts"):
        release(study, "v3", free_text=["why"])


def test_a_merge_belongs_to_its_question(cast, release):
    project = cast.study()
    other = MILD | {"types": ["racist"]}
    cast.load(project, [read(f"i{n}", MILD, other if n % 2 else MILD) for n in range(8)] + [read("x", other, other)])
    types = project.about("types")
    before = overall(types).measures["alpha"].value
    sexist, racist = types.question.label_list
    merge_labels(actor=cast.manager, project=types, label_id=racist.pk, into_id=sexist.pk)
    made = release(project)
    [merge] = made.manifest["merges"]
    assert (merge["question"], merge["agreement_before"]["alpha"]["value"]) == ("types", pytest.approx(before))
    assert made.manifest["finals"] == {"unanimous": 5, "merged": 4}


@pytest.mark.django_db(transaction=True)
def test_disputes_alone_can_be_released_and_a_rule_is_never_called_an_adjudicator(cast, release):
    project = cast.project()
    cast.load(project, rated(3, 12))
    assert "holds 12 texts, all in dispute" in release(project).methods
    call_command("settle", "study", "--rule", "majority")
    made = release(project, "v2")
    assert made.lines["i0"]["final"] == {"label": "yes", "source": "majority"}
    assert made.lines["i0"]["soft_labels"]["shares"]["no"] == 0.333333
    assert "12 were settled by the majority rule. No person chose the finals" in made.methods
    assert "adjudicat" not in made.methods and "| Settled by the majority rule | 12 |" in made.card


@pytest.mark.parametrize("seed", range(5))
def test_every_question_has_its_labels_shares_in_dev_and_test(seed):
    chance, entries = random.Random(seed), []
    for n in range(2000):
        labels = {key: chance.choices("abcde", weights=(40, 30, 20, 8, 2)) for key in "wxyz" if chance.random() < 0.9}
        entries.append(SplitItem(str(n), b"", labels=strata_of(labels | {"v": []}), is_disputed=n % 3 == 0))
    assign_splits([[each] for each in entries], SplitOptions(seed=seed), by_all_labels=True)
    everywhere = Counter(label for each in entries for label in each.labels)
    for split in ("dev", "test"):
        members = [each for each in entries if each.split == split]
        held = Counter(label for each in members for label in each.labels)
        assert len(members) == 200 and sum(each.is_disputed for each in members) == pytest.approx(66.7, abs=3)
        assert all(held[label] == pytest.approx(uses / 10, abs=3) for label, uses in everywhere.items())


def test_the_card_and_the_report_count_the_same_items_as_never_asked(study, release):
    add_question(study, key="irony", kind="label", labels=["yes", "no"], is_required=False)
    Question.objects.filter(key="irony").update(added_at=timezone.now())
    project = type(study).objects.get(pk=study.pk)
    assert release(project).manifest["questions"][-1]["items_never_asked"] == 40
    assert Snapshot(project.about("irony")).coverage.items_never_asked == 40


def test_the_methods_define_a_rule_as_it_was_applied_to_each_question(cast, study, release):
    both = MILD | {"types": ["racist", "sexist"]}
    cast.load(study, [read("d", MILD, both, both | {"severity": "strong"})])
    call_command("settle", "study", "--rule", "median")
    made = release(study)
    assert "where the majority rule stood in and took each label that more than half of those" in made.methods
    assert "Alpha uses the MASI distance" in made.methods
