import html
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.audit.models import Event
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.review.data import importing
from apps.review.data.erasing import erase_named
from apps.review.models import Post, PostsUpload, Setup
from tests.apps.api.conftest import Api
from tests.apps.review.data.test_erasing import everything
from tests.apps.review.readers.replies import lines, status, tweet
from tests.apps.working import work

ODD = "nr,who,said,text\n1,ada,Good morning,x\n2,bo,Good night,x\n3,ada,Good day,x\n"
ROLES = {"nr": "id", "who": "account", "said": "text"}
HEADLESS = "secret,The night boat was late again,2024-05-17\nbo,So was the early one,2024-05-18\n"


def stored(*fields):
    return list(Post.objects.order_by("pk").values_list(*(fields or ("account__key", "text"))))


def test_roles_are_asked_for_given_and_remembered_until_forgotten(load):
    assert "--column NAME=account" in load("posts", ODD).message
    assert load("posts", ODD, columns=ROLES).message == "Added 3 posts."
    assert load("posts", "said,who,nr,text\nHello,cy,4,x\n").details[0] == "read like the last file"
    assert load("posts", "account,text\ndi,Hi\n").message == "Added 1 post."
    assert stored()[2:] == [("ada", "Good day"), ("cy", "Hello"), ("di", "Hi")]
    assert load("posts", ODD, new_mapping=True).state == "failed"


def test_a_role_can_be_taken_from_a_column_and_a_mistyped_name_is_refused(load):
    content = "id,account,text\n1,ada,Hi\n1,bo,Ho\n"
    assert load("posts", content, columns={"idd": "ignored"}).state == "failed"
    assert load("posts", lines({"account": "a", "text": "b"}), columns={"idd": "id"}).state == "failed"
    assert load("posts", content, columns={"id": "ignored"}).message == "Added 2 posts."


def test_a_file_without_a_header_loses_no_post_and_is_never_quoted(cast, load):
    job = load("posts", HEADLESS, columns={"1": "account", "2": "text"})
    assert job.asks and load("posts", "ada,Hello\nbo,Hi\n", columns={"1": "account", "2": "text"}).asks
    twice = load("posts", HEADLESS, header_rows=1, columns={"1": "account", "2": "account"})
    mistyped = load("posts", HEADLESS, header_rows=1, columns={"who": "account"})
    assert "number 1" in twice.message and mistyped.state == "failed"
    assert not re.search("secret|night", f"{list(Job.objects.values())}{list(Event.objects.values())}")
    jobs.retry(actor=cast.manager, job=job, choice=next(iter(job.choices)))
    running.run(job.pk, {importing.JOB: importing.run_import})
    assert stored() == [("secret", "The night boat was late again"), ("bo", "So was the early one")]
    assert load("posts", "cy,And so was the last one of all,2024-05-19\n").message == "Added 1 post."
    assert load("posts", "7,cy,And so was the last one of all,2024-05-19\n").asks


def test_erasure_reaches_a_post_that_was_remembered_as_a_header(cast, load, project):
    load("posts", HEADLESS, header_rows=1, columns={"1": "account", "2": "text"})
    erase_named(actor=cast.manager, project=project, name="secret")
    assert not re.search("secret|night boat", everything())


def test_each_object_has_its_own_keys(load):
    plain = [{"id": n, "post_id": 7, "account": "ada", "text": "Hi"} for n in range(250)]
    late = [{"author": "bo", "content": "Ho", "lang": "de"}, {"account": "cy", "text": "Closed", "seen_by": "direct"}]
    job = load("posts", lines(*plain, *late, status()), columns={"seen_by": "visibility"})
    assert job.message == "Added 252 posts." and "posts left out, not public: 1" in job.details
    assert stored("account__key", "languages")[250] == ("bo", ["de"])


def test_a_remembered_mapping_does_not_flatten_a_networks_reply(load):
    load("posts", "id,author_id,text\n9,7,Hi\n", columns={"author_id": "account"})
    load("posts", lines(tweet(text="Cut…", note_tweet={"text": "Cut short"})))
    assert stored()[1] == ("42", "Cut short")


def test_a_post_that_a_later_file_calls_private_is_said_to_stay(load):
    load("posts", "id,account,text\n1,ada,Hi\n")
    details = load("posts", "id,account,text,visibility\n1,ada,Hi,direct\n").details
    assert "posts left out here, but held from an earlier import; they stay: 1" in details


def test_the_api_takes_roles(cast, project, load):
    body = {"posts": [{"who": "ada", "said": "Hi"}], "columns": {"who": "account", "said": "text"}}
    reply = Api(cast)("manager", "post", f"/api/v1/projects/{project.slug}/review/posts/", body)
    assert reply.status_code == 202
    work()
    assert stored() == [("ada", "Hi")]


class TestThePage:
    @pytest.fixture
    def upload(self, cast, project, load):
        self.client = cast.client(cast.manager)

        def upload(content):
            file = SimpleUploadedFile("posts", content.encode())
            return self.client.post(reverse("setup-data", args=[project.slug]), {"posts": file}).url

        return upload

    @pytest.mark.parametrize(
        "value", [status(), tweet(), {"account": "a", "text": "b"}, {"author": "a", "body": "b", "subreddit": "c"}]
    )
    def test_a_known_kind_of_json_is_imported_at_once(self, upload, value):
        assert upload(lines(value)).endswith("/setup/")
        work()
        assert Post.objects.count() == 1

    def test_a_table_is_previewed_covered_and_imported_once(self, upload, tmp_path):
        address, said = upload(ODD), {"column": [f"{name}={role}" for name, role in ROLES.items()]}
        assert "Say what the columns are" in self.client.post(address).text and not Job.objects.exists()
        page = self.client.post(address, said, headers={"HX-Request": "true"}).text
        assert "3 posts by 2 accounts" in page and not Job.objects.exists()
        assert not re.search("Good |>ada<", re.sub(r'class="excerpt">.*?</div>', "", page))
        assert "nothing was imported" in self.client.post(address, said | {"shown": "an older one"}).text
        for _ in range(2):
            self.client.post(address, said)
        work()
        assert len(stored()) == 3 and Job.objects.count() == 1 and not PostsUpload.objects.exists()
        assert not list((tmp_path / "uploads").iterdir()) and Setup.objects.get().posts_mapping["columns"] == ROLES
        assert "read like the last file" in self.client.get(upload(ODD)).text

    def test_a_doubt_is_answered_there(self, upload):
        address = upload(HEADLESS)
        token = html.unescape(re.search(r'value="([^"]+)">The file has no header', self.client.get(address).text)[1])
        self.client.post(address, {"chosen": token, "column": ["column 1=account", "column 2=text"]})
        work()
        assert len(stored()) == 2

    def test_erasure_discards_a_file_that_waits(
        self, cast, project, upload, tmp_path, django_capture_on_commit_callbacks
    ):
        address = upload(ODD)
        with django_capture_on_commit_callbacks(execute=True):
            erase_named(actor=cast.manager, project=project, name="ada")
        assert self.client.get(address).status_code == 404 and not list((tmp_path / "uploads").iterdir())
