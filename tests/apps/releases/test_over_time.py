import hashlib
import io
import json
import zipfile
from collections import Counter
from dataclasses import asdict

import pytest
from django.core.files.storage import default_storage

from apps.audit import services as audit
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.releases import archive, services
from apps.releases.models import Release
from apps.releases.options import ReleaseOptions
from tests.apps.exchange.test_undoing import imported, undone
from tests.apps.releases.conftest import settled


def zip_only(cast, project, name, **splits):
    """A release whose splits are in its zip and nowhere else, as those of Doubleread 0.1 are."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as file:
        for split, keys in splits.items():
            file.writestr(f"{split}.jsonl", "".join(json.dumps({"id": key, "text": "…"}) + "\n" for key in keys))
    return Release.objects.create(
        project=project,
        job=Job.objects.create(project=project, actor=cast.manager, name="release", state="done"),
        name=name,
        file=default_storage.save("releases/old.zip", content),
        size=1,
        sha256=hashlib.sha256(content.getvalue()).hexdigest(),
        manifest={"options": asdict(ReleaseOptions(name)), "splits": [{"name": split} for split in splits]},
    )


def sizes(made):
    return {split: len(lines) for split, lines in made.splits.items()}


def test_an_item_keeps_its_split_whatever_the_later_options_and_though_its_release_was_deleted(cast, release):
    project, rows = cast.project(), settled(240)
    cast.load(project, rows[:100])
    first = release(project)
    services.delete_release(actor=cast.manager, release=first.release)
    cast.load(project, rows[100:200])
    second = release(project, "v2", seed=5, test_percent=20)
    assert first.split_of.items() <= second.split_of.items()
    assert sizes(second) == {"train": 140, "dev": 20, "test": 40}
    assert "100 items keep their split from an earlier release. The other 100 were drawn with seed 5" in second.methods
    cast.load(project, rows[200:])
    third = release(project, "v3", test_percent=0)
    assert second.split_of.items() <= third.split_of.items() and third.test == second.test
    assert "given earlier releases: train has 176 instead of 216 and test has 40 instead of 0" in third.card


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("group", ["", "author"])
def test_a_rare_label_has_its_share_of_every_split(cast, release, seed, group):
    project = cast.project()
    rows = settled(200, lambda n: {"author": n // 2})
    cast.load(project, [row | {"final": {"label": "no" if n % 20 else "yes"}} for n, row in enumerate(rows)])
    made = release(project, seed=seed, group=group)
    uses = {split: Counter(line["final"]["label"] for line in lines) for split, lines in made.splits.items()}
    assert uses == {"train": {"yes": 8, "no": 152}, "dev": {"yes": 1, "no": 19}, "test": {"yes": 1, "no": 19}}


def test_releases_that_have_only_their_zips_are_followed_and_where_they_disagree_the_latest(cast, release):
    project = cast.project()
    cast.load(project, settled(30))
    first = zip_only(cast, project, "a", train=["s0", "s1"], dev=["s2"], test=["s3", "s4"])
    zip_only(cast, project, "b", train=["s0", "s3"], test=["s1"])
    services.delete_release(actor=cast.manager, release=first)
    audit.record(cast.manager, project, "release.deleted", name="v0", sha256="gone")
    made = release(project)
    assert [made.split_of[f"s{n}"] for n in range(5)] == ["train", "test", "dev", "train", "test"]
    assert "Earlier releases disagree on the split of 2 items" in made.card
    assert "No record is left of the splits of the deleted v0, so" in made.card


def test_an_earlier_release_that_cannot_be_read_is_not_silently_passed_over(cast, release):
    project = cast.project()
    cast.load(project, settled(10))
    default_storage.delete(zip_only(cast, project, "a", train=["s0"]).file)
    with pytest.raises(Refused, match="The file of release a is missing"):
        release(project)


def test_a_group_that_joins_two_earlier_splits_moves_nothing_and_the_card_says_so(cast, release):
    project = cast.project()
    authors = {0: "both", 1: "both", 2: "tested", 3: "both", 4: "tested"}
    twin = {"id": "twin", "text": "settled  1", "label": "yes"}
    cast.load(project, [*settled(30, lambda n: {"author": authors.get(n, n)}), twin])
    zip_only(cast, project, "a", train=["s0"], test=["s1", "s2"])
    # An item that has left the release still binds its group.
    Item.objects.filter(key="s2").update(state="discarded")
    made = release(project, group="author")
    assert [made.split_of[key] for key in ("s0", "s1", "s3", "s4", "twin")] == [
        "train",
        "test",
        "train",
        "test",
        "test",
    ]
    assert "except in 1 block whose items earlier releases had placed apart" in made.methods


def test_a_release_that_another_overtakes_is_drawn_again(cast, release, monkeypatch):
    project, write, others = cast.project(), archive.write, []
    cast.load(project, settled(50))

    def overtaken(*arguments):
        monkeypatch.setattr(archive, "write", write)
        written = write(*arguments)
        others.append(release(project, "other", seed=9))
        return written

    monkeypatch.setattr(archive, "write", overtaken)
    assert release(project).split_of == others[0].split_of


@pytest.mark.parametrize(
    "changed",
    [
        lambda n: {"id": f"other{n}"},
        lambda n: {"id": f"s{(n + 1) % 50}"},
        lambda n: {"text": f"Corrected {n}"},
    ],
    ids=["new ids", "shifted ids", "corrected texts"],
)
def test_an_item_keeps_its_split_when_its_import_is_undone_and_made_again(cast, release, changed):
    project, rows = cast.project(), settled(50)
    job = imported(cast, project, rows)
    made = release(project)
    before = [made.split_of[row["id"]] for row in rows]
    for seed, again in enumerate([[row | changed(n) for n, row in enumerate(rows)], rows], 1):
        services.delete_release(actor=cast.manager, release=made.release)
        assert undone(cast, job).state == "done"
        job = imported(cast, project, again)
        made = release(project, seed=seed)
        assert [made.split_of[row["id"]] for row in again] == before
        assert "50 items keep their split" in made.card and "disagree" not in made.card
