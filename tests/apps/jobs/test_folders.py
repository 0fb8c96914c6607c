import os

import pytest
from django.core.files.storage import default_storage

from apps.jobs import folders
from tests.object_store import shared_store

NAME = "taggers/one"


@pytest.fixture(params=["disk", "s3"])
def storage(request, settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path / "here", tmp_path / "files"
    if request.param == "s3":
        shared_store().use(settings)
    return request.param


def publish(name=NAME, then=lambda: None):
    with folders.draft() as folder:
        (folder / "weights").write_text("1")
        (folder / "names").write_text("Ada")
        with folders.published(name, folder, uncached=["names"]):
            then()


def read(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_a_rewritten_file_is_new_on_every_host_and_left_on_none(storage, settings, tmp_path):
    publish()
    settings.HOME = tmp_path / "there"
    with folders.fetched_with(NAME, ["names"]) as folder:
        assert read(folder) == {"weights": "1", "names": "Ada"}
    with folders.draft() as folder:
        (folder / "names").write_text("nobody")
        folders.put(f"{NAME}/names", folder / "names")
    with folders.fetched_with(NAME, ["names"]) as folder:
        assert read(folder) == {"weights": "1", "names": "nobody"}
    kept = {str(file.relative_to(tmp_path)) for file in tmp_path.rglob("*") if file.is_file()}
    on_disk = {f"files/{NAME}/weights", f"files/{NAME}/names"}
    assert kept == (
        on_disk if storage == "disk" else {f"{host}/cache/storage/{NAME}/weights" for host in ("here", "there")}
    )


def test_files_whose_row_is_refused_are_taken_back(storage):
    with pytest.raises(ZeroDivisionError):
        publish(then=lambda: 1 / 0)
    assert default_storage.listdir("taggers") == ([], []) and not folders.fetch(NAME).exists()


@pytest.mark.parametrize("storage", ["s3"], indirect=True)
def test_a_copy_unused_for_a_month_goes_and_is_fetched_again_when_needed(storage):
    publish()
    os.utime(copy := folders.fetch(NAME), (0, 0))
    publish("taggers/two")
    assert not copy.exists() and read(folders.fetch(NAME, uncached=["names"])) == {"weights": "1"}


def test_a_killed_process_draft_goes_and_a_living_ones_stays(settings, tmp_path):
    settings.HOME = tmp_path
    with folders.draft() as living:
        (abandoned := living.with_name("abandoned")).mkdir()
        with folders.draft():
            assert living.exists() and not abandoned.exists()
