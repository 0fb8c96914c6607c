import shutil
from datetime import UTC, date, datetime

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import JSONField, Value

from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.people.models import Token, User
from doubleread.ops import upgrading
from tests.cast import Cast
from tests.ops.homes import OLD_MIGRATION, Home
from tests.site import migrated_database

ODD_JSON = [
    {"😀": ["é", "\\u0000", '"', "\u2028", "%s"], "": None, "deep": [[{}], []]},
    {"big": 2**70, "whole": 1.0, "sum": 0.1 + 0.2, "tiny": 5e-324, "digits": "007"},
    *("null", "12", "", 12, 0, False, [], None, Value(None, JSONField())),
]


@pytest.fixture(scope="package", autouse=True)
def _own_databases(django_db_blocker):
    with django_db_blocker.unblock():
        yield


@pytest.fixture(scope="package")
def old(_own_databases, tmp_path_factory):
    """A home left by an earlier version. Tests change only copies."""
    home = Home(tmp_path_factory.mktemp("old"))
    home.run("migrate", *OLD_MIGRATION)
    with home.entered():
        state = upgrading.current_loader().project_state([OLD_MIGRATION])
        state.apps.get_model("projects", "Project").objects.create(
            id=7, slug="early", name="Early", task="classify", guidelines="Read twice.", seed=1
        )
    return home


@pytest.fixture(scope="package")
def worked(_own_databases, tmp_path_factory, tiny_lm):
    """A SQLite home with answers, a tagger and awkward values. Tests change only copies."""
    home = Home(tmp_path_factory.mktemp("worked"))
    shutil.copy(migrated_database(), home.folder)
    with home.entered():
        cast = Cast()
        project = cast.project()
        texts = ["👩‍👩‍👧 你好 שלום", "a\tb\r\nc \\N \\ '%s' \u2028 z", "plain"]
        cast.load(project, [{"id": f"i{n}", "text": text, "meta": {"n": n}} for n, text in enumerate(texts)])
        for person in (cast.ann, cast.ben, cast.ann):
            cast.label_next(person, project, label="yes")
        Annotation.objects.update(seconds=0.1 + 0.2)
        for at in (datetime(1969, 12, 31, 23, 59, 59, 999999, UTC), datetime(2400, 2, 29, 0, 0, 0, 1, UTC)):
            Event.objects.create(actor=cast.ann, action="odd", at=at, data=ODD_JSON[0])
        for value in ODD_JSON:
            Job.objects.create(project=project, actor=cast.ann, name="odd", queue="files", state="done", result=value)
        User.objects.filter(username="ann").update(password="a hash")
        Token.objects.create(owner=cast.ann, used_on=date(2024, 2, 29))
        default_storage.save("uploads/ü b/deep", ContentFile(bytes(range(256))))
        default_storage.save("uploads/empty", ContentFile(b""))
        names = cast.project("address", labels=(), slug="names")
        cast.load(names, [{"text": "hey Sam you dude", "mention": {"start": 4, "end": 7}}])
        cast.load(project, [{"text": "gone"}])
        Item.objects.filter(text="gone").delete()
    home.run("train", "names", "--tagger", "address", "--base", tiny_lm)
    return home


@pytest.fixture(scope="package")
def backup(worked, tmp_path_factory):
    path = tmp_path_factory.mktemp("backup") / "backup.zip"
    worked.run("backup", "-o", path)
    return path


@pytest.fixture
def home(worked, tmp_path):
    return worked.copy(tmp_path / "home")
