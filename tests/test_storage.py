import io
import subprocess
import sys

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.jobs import running
from apps.jobs.models import Job
from doubleread import s3
from doubleread.storage import storages
from tests.object_store import shared_store
from tests.servers import free_port
from workers.tasks import HANDLERS

GIVEN = {"DOUBLEREAD_STORAGE_URL": "s3://bucket/a/b/", "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "hush"}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"AWS_SECRET_ACCESS_KEY": " "}, "Set AWS_SECRET_ACCESS_KEY: they are looked for nowhere else"),
        ({"DOUBLEREAD_STORAGE_URL": "s3://id:hush@bucket"}, "must look like s3://BUCKET"),
        ({"DOUBLEREAD_STORAGE_URL": "s3://bucket/../other"}, "must look like s3://BUCKET"),
        ({"AWS_ENDPOINT_URL": "store:9000"}, "must look like https://HOST"),
    ],
)
def test_bad_settings_are_refused_without_showing_them(change, message):
    with pytest.raises(ImproperlyConfigured, match=message) as refusal:
        storages(GIVEN | change)
    assert "hush" not in str(refusal.value)


def test_reading_the_settings_loads_no_client():
    code = f"import sys, doubleread.storage as s; s.storages({GIVEN}); assert 'boto3' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_an_upload_is_previewed_and_imported_from_a_store_and_has_no_url(cast, settings):
    shared_store().use(settings)
    cast.project()
    client = cast.client(cast.manager)
    url = client.post(
        reverse("import", args=["study"]), {"file": SimpleUploadedFile("a.csv", b"id,text\n1,Ahoy\n")}
    ).url
    assert "Ahoy" in client.get(url).text
    client.post(url)
    with pytest.raises(ValueError, match="no URL"):
        default_storage.url(Job.objects.get().arguments["upload"])
    running.run(Job.objects.get().pk, HANDLERS)
    assert Item.objects.get().text == "Ahoy" and default_storage.listdir("uploads") == ([], [])


def test_a_store_that_refuses_or_is_away_says_so_plainly(cast, settings, monkeypatch):
    monkeypatch.setattr(s3, "_ATTEMPTS", 1)
    settings.STORAGES = storages(GIVEN | {"AWS_ENDPOINT_URL": shared_store().url})
    with pytest.raises(Refused, match=r"refused \(NoSuchBucket\)"):
        default_storage.save("a", io.BytesIO(b"a"))
    settings.STORAGES = storages(GIVEN | {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{free_port()}"})
    cast.project()
    page = cast.client(cast.manager).post(reverse("import", args=["study"]), {"file": SimpleUploadedFile("a", b"a")})
    assert "The file storage could not be reached" in page.text
