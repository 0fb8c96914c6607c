import hashlib
import json
import re
import uuid
from datetime import timedelta

import pytest
import yaml
from django.utils import timezone

from apps.agreement.report import overall
from apps.annotation.models import Annotation, Rework, Round
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.corpus.withholding import mask_quotations
from apps.jobs.models import Job
from apps.projects.models import GuidelinesRevision, Project
from apps.questions.models import Label
from apps.review.models import SampledPost
from apps.taggers.models import Version
from tests.apps.pages import Pages, fresh, read_by
from tests.apps.releases.conftest import settled


def test_the_files_import_again_with_their_finals_and_readings_and_match_the_manifest(cast, release):
    project = cast.project()
    cast.load(project, [read_by(f"r{n}", *["yes" if n % 2 else "no"] * 2) for n in range(10)] + settled(10))
    made = release(project)
    manifest = json.loads(made.files["manifest.json"])
    assert {split: len(lines) for split, lines in made.splits.items()} == {"train": 16, "dev": 2, "test": 2}
    assert {path: each["sha256"] for path, each in manifest["files"].items()} == {
        path: hashlib.sha256(text.encode()).hexdigest() for path, text in made.files.items() if path != "manifest.json"
    }
    copy = cast.project(slug="copy")
    for split in made.splits:
        cast.load(copy, made.files[f"{split}.jsonl"])
    ours, theirs = (
        sorted(Final.objects.filter(project=each).values_list("item__key", "item__text", "answer", "source"))
        for each in (project, copy)
    )
    assert ours == theirs
    assert overall(copy).measures["alpha"].value == overall(project).measures["alpha"].value == 1


def test_no_name_remark_time_or_unchosen_column_gets_into_any_file(cast, release):
    project, at = cast.project(), "2024-03-04T05:06:07+00:00"
    line = read_by("x", "yes", "no", meta={"author": "SECRET author", "site": "forum"})
    line["annotations"][0]["at"] = at
    line |= {
        "final": {"label": "yes", "source": "adjudicated"},
        "adjudication": {"by": "judge", "outcome": "settled", "note": "SECRET note", "at": at},
        "comments": [{"by": "reader0", "text": "SECRET comment", "at": at}],
    }
    cast.load(project, [line, *settled(5)])
    example = "Ask judge or reader1.\n\n> “An example”\n\n**yes**. SECRET note\n\nThe end."
    Project.objects.filter(pk=project.pk).update(guidelines=example)
    made = release(project, columns=["site"], group="author")
    assert not re.search(r"SECRET|reader\d|judge|\d\d:\d\d", made.everything)
    assert made.files["guidelines.md"] == "Ask [name] or [name].\n\n> “An example”\n\n**yes**\n\nThe end.\n"
    assert made.lines["x"]["meta"] == {"site": "forum"}
    assert [each["annotator"] for each in made.lines["x"]["annotations"]] == ["annotator-1", "annotator-2"]
    assert "“author” is missing on 5 items" in made.card


def test_a_pseudonym_is_one_person_throughout_a_release_and_drawn_anew_for_the_next_with_the_same_splits(cast, release):
    labels = [f"l{n}" for n in range(14)]
    project = cast.project(labels=labels)
    cast.load(project, [read_by(f"r{n}", *labels, final={"label": "l0"}) for n in range(5)])
    first, second = release(project), release(project, "v2")
    assert len({json.dumps(line["annotations"]) for line in first.lines.values()}) == 1
    assert first.lines["r0"]["annotations"] != second.lines["r0"]["annotations"]
    assert list(first.lines) == list(second.lines)


def test_set_apart_discarded_and_open_items_are_counted_and_left_out(cast, release):
    project = cast.project(labels=("yes", "no", "junk"))
    Label.objects.filter(name="junk").update(set_apart=True)
    others = [
        {"id": "junk", "text": "Junk", "final": {"label": "junk"}},
        {"id": "gone", "text": "Gone", "adjudication": {"by": "judge", "outcome": "discarded"}},
        read_by("open", "yes"),
    ]
    cast.load(project, settled(4) + others)
    made = release(project)
    assert set(made.lines) == {"s0", "s1", "s2", "s3"}
    assert "leaves out 1 item set apart as unusable, 1 item discarded and 1 item still to be read" in made.methods
    assert "4 were imported with the data" in made.methods
    assert "All readings were imported from files, and 1 annotator is known only from them" in made.methods


def test_the_methods_count_the_work_done_and_the_files_hold_blind_readings_only(cast, release):
    pages = Pages(cast, items=4)
    for label in ("yes", "no", "yes"):
        pages.answer("ann", label)
        pages.answer("ben", label)
    disputed, project = pages.dispute(), pages.project
    assert pages.rule("judge", fresh(disputed), label="yes").status_code == 200
    first, second = pages.items[:2]
    Round.objects.create(project=project, number=1, is_open=False, started_at=timezone.now())
    Item.objects.filter(pk=first.pk).update(round=1)
    Annotation.objects.filter(item=first).update(purpose="calibration")
    Annotation.objects.filter(item=second, annotator=cast.ann).update(prelabel={"tagger": "t", "label": "no"})
    Annotation.objects.create(project=project, item=second, annotator=cast.cat, purpose="gold", answer={"label": "yes"})
    Annotation.objects.filter(item=disputed, annotator=cast.ben).update(is_current=False)
    redone = {"revision": 2, "is_blind": False, "answer": {"label": "yes"}}
    Annotation.objects.create(project=project, item=disputed, annotator=cast.ben, **redone)
    Rework.objects.create(project=project, item=disputed, annotator=cast.ben, by=cast.judge, comment="SECRET")
    GuidelinesRevision.objects.filter(project=project).delete()
    for number in (1, 2, 3):
        GuidelinesRevision.objects.create(project=project, number=number, by=cast.manager, summary="SECRET")

    made = release(project)
    alpha = overall(project).measures["alpha"]
    for fact in (
        "2 annotators gave 8 readings of 4 items",
        "without seeing one another’s answers",
        "on screen for 1 reading (12.5%)",
        "1 calibration round",
        "3 revisions",
        "checked 1 time on gold items",
        "sent back to its annotator 1 time",
        "on 3 items with two or more readings",
        f"Krippendorff’s alpha {alpha.value:.2f} ({alpha.ci[0]:.2f} to {alpha.ci[1]:.2f})",
        "3 were agreed on by all their readers and 1 was settled by an adjudicator",
    ):
        assert fact in made.methods
    assert "imported" not in made.methods and "SECRET" not in made.everything
    assert sorted(each["label"] for each in made.lines[disputed.key]["annotations"]) == ["no", "yes"]
    assert len(made.lines[second.key]["annotations"]) == 2
    assert made.lines[first.key]["calibration_round"] == 1


def test_undefined_agreement_gets_its_reason(cast, release):
    project = cast.project()
    cast.load(project, settled(3))
    assert "Agreement is undefined: no item has been read by two people" in release(project).methods


def test_the_front_matter_names_the_splits_and_types_whatever_the_project_is_called(cast, release):
    project = cast.project(name="a: [b]\n---\n# c")
    cast.load(project, settled(10, lambda n: {"score": n if n % 2 else n / 4, "odd": [{"a": 1}, "b", 3][n % 3]}))
    made = release(project, columns=["score", "odd"], licence="CC BY 4.0", test_percent=0)
    front = yaml.safe_load(made.card.split("\n---\n")[0])
    assert front["license"] == "cc-by-4.0"
    assert front["configs"][0]["data_files"] == [
        {"split": "train", "path": "train.jsonl"},
        {"split": "validation", "path": "dev.jsonl"},
    ]
    assert front["dataset_info"]["features"][2]["struct"] == [
        {"name": "odd", "dtype": "string"},
        {"name": "score", "dtype": "float64"},
    ]
    assert [made.lines[key]["meta"]["odd"] for key in ("s0", "s1", "s2")] == ['{"a": 1}', "b", "3"]


def test_dev_and_test_come_from_the_random_share_where_serving_is_by_uncertainty(cast, release):
    project = cast.project()
    Project.objects.filter(pk=project.pk).update(serves_uncertain=True, random_percent=50, seed=1)
    project.refresh_from_db()
    cast.load(project, settled(60))
    made = release(project)
    assert all(project.is_in_random_share(line["id"]) for line in made.splits["dev"] + made.splits["test"])
    assert "Every dev and test item comes from the random share" in made.methods


def test_a_sampled_post_is_nowhere_in_a_release_so_erasure_has_nothing_to_reach(cast, release):
    project, post = cast.project(), "A *post* that could be traced to the person who wrote it"
    cast.load(project, [{"id": "p", "text": post, "meta": {"who": "SECRET"}, "final": {"label": "no"}}, *settled(4)])
    item = Item.objects.get(key="p")
    SampledPost.objects.create(item=item)
    quoting = "> “A \\*post\\* that could be traced to the person who wrote it”\n\n**no**. It says traced."
    Project.objects.filter(pk=project.pk).update(guidelines=quoting)
    made = release(project, columns=["who"])
    assert made.lines["p"] == {"id": "p", "text": "[withheld]", "final": {"label": "no", "source": "imported"}}
    assert made.files["guidelines.md"] == "> “[withheld]”\n\n**no**\n"
    assert not re.search("could be traced|SECRET", made.everything + json.dumps(made.release.manifest))


@pytest.mark.parametrize(
    ("post", "guidelines", "published"),
    [
        ("no", "Say no.\n> “no”", "Say no.\n> “[withheld]”"),
        ("!?", "> “\\!?”", "> “[withheld]”"),
        ("A short post, pasted whole", "See *a short\npost, pasted whole*.", "See *[withheld]*."),
        (
            "One two three four five six seven eight nine ten",
            "“two three four five six seven eight nine…”",
            "“[withheld]…”",
        ),
        ("Something else entirely, and long enough to count", "> “An example”", "> “An example”"),
    ],
)
def test_quotations_of_a_post_are_found_through_markdown_and_shortening(post, guidelines, published):
    assert mask_quotations(guidelines, [post])[0] == published


def test_a_model_card_says_whether_the_version_may_have_learned_from_the_test_items(cast, release):
    project = cast.project()
    cast.load(project, settled(20))
    row = {"label": "yes", "finals": 5, "precision": None, "recall": 0.0, "f1": 0.0}
    scores = {"n": 5, "measure": "accuracy", "value": 0.8, "ci": [0.4, 0.9], "labels": [row]}
    for number, (days, learned_from) in enumerate([(-1, 30), (1, 20), (1, 0)], 1):
        job = Job.objects.create(project=project, actor=cast.manager, name="train", state="done")
        made_at = timezone.now() + timedelta(days)
        recipe = {"tagger": "classifier", "base": "/home/SECRET/tiny", "seed": 0, "settings": {"epochs": None}}
        facts = {"number": number, "learned_from": learned_from, "scores": scores, "created_at": made_at}
        Version.objects.create(project=project, question=project.question, job=job, key=uuid.uuid4(), **recipe, **facts)
    made = release(project)
    earlier, later, untaught = (made.files[f"models/classifier-v{number}.md"] for number in (1, 2, 3))
    assert "did not learn from this release’s test labels" in earlier
    assert "may have learned from this release’s test items: 2 of 2" in later
    assert "learned from no finals" in untaught
    assert "accuracy is 80.0% (95% interval 40.0% to 90.0%)" in later
    assert "SECRET" not in made.everything


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "../up"}, "cannot be a release's name"),
        ({"name": "V1"}, "already a release “v1”"),
        ({"dev_percent": 60, "test_percent": 50}, "at most 100%"),
        ({"seed": -1}, "The seed must be"),
        ({"group": "autor"}, "no metadata column “autor”. They have: author, empty"),
        ({"group": "empty"}, "No item to release has a value for “empty”"),
        ({"group": "author"}, "1 block of items for 3 splits"),
    ],
)
def test_options_that_cannot_work_are_refused_with_the_cause(cast, release, options, message):
    project = cast.project()
    cast.load(project, settled(5, lambda n: {"author": 7 if n else "7", "empty": " "}))
    release(project)
    with pytest.raises(Refused, match=message):
        release(project, **{"name": "v2", **options})


@pytest.mark.parametrize(
    ("task", "answer", "uses"),
    [
        ("multilabel", {"labels": ["no", "yes"]}, 1),
        ("spans", {"spans": [{"start": 0, "end": 1, "label": "yes"}, {"start": 2, "end": 6, "label": "yes"}]}, 2),
    ],
)
def test_sets_of_labels_and_spans_are_released_and_counted(cast, release, task, answer, uses):
    project, readings = cast.project(task=task), [{"annotator": name, **answer} for name in ("one", "two")]
    cast.load(project, [{"id": f"s{n}", "text": f"😀 Mira {n}", "annotations": readings} for n in range(10)])
    made = release(project)
    assert made.lines["s0"]["final"] == {**answer, "source": "unanimous"}
    assert f"| yes | {8 * uses} | {uses} | {uses} |" in made.card
