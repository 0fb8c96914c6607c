"""Two projects that differ only in whether Robin is on the comparison list."""

import io
import json
import random
import re

import pytest
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client

from apps.corpus.models import Item
from apps.jobs.models import Job
from apps.projects.models import Member
from apps.review.data import sampling
from apps.review.models import Account, Proposal, Setup
from apps.review.pipeline import funnel, services
from tests.apps.api.conftest import Api
from tests.apps.review.pipeline.conftest import QUICK, STANCES, finish, texts_of
from tests.apps.working import work
from workers.nlp.accounts import training

pytestmark = pytest.mark.once  # PostgreSQL would not give the second twin the first one's ids

ROBIN = "robin@example.org"
LISTS = ("listed", "comparison", "control")
PAGES = ("", "setup/", "setup/topics/", "setup/evaluation/", "setup/rhetoric/", "oversight/", "cases/", "audit/")
_BY_CHANCE = re.compile(
    r'(csrfmiddlewaretoken" value="|CSRFToken": ")\w+|[\d-]{10}T[\d:.+Z]+|\d+:[\d:]+|>(now|[^<>]* ago)<'
)


class Manager:
    """Keeps all that the product tells a manager, who is a moderator too."""

    def __init__(self, cast, community, folder):
        self.community, self.folder, self.told = community, folder, []
        self.client, self.api = Client(), Api(cast)
        self.client.force_login(cast.manager)

    def hear(self, what, words):
        self.told += [(what, line) for line in _BY_CHANCE.sub("", words).splitlines()]

    def post(self, address, **data):
        reply = self.client.post(f"/p/study/{address}", data, follow=True)
        self.hear(address, f"{reply.status_code} {reply.text}")
        work()

    def upload(self, kind, content, **options):
        self.post("setup/", **{kind: io.BytesIO(content.encode())}, **options)

    def command(self, *arguments):
        out = io.StringIO()
        try:
            call_command("review", arguments[0], "study", *map(str, arguments[1:]), stdout=out, stderr=io.StringIO())
        except CommandError as error:
            out.write(str(error))
        self.hear(arguments[0], out.getvalue())

    def look(self, pages=PAGES):
        for page in pages:
            self.hear(page, self.client.get(f"/p/study/{page}").text)
        self.command("report", "--json")
        self.hear("jobs", str(list(Job.objects.order_by("pk").values_list("title", "state", "message", "details"))))

    def import_one_name(self, kind, *flags):
        (path := self.folder / "list").write_text(ROBIN)
        self.command("import", "--list", kind, path, *flags)

    def push_posts(self):
        text = f"{STANCES['for']} garden soil seeds roots"
        posts = [{"id": f"new{n}", "account": "Robin@Example.org", "text": f"{text} {n}"} for n in range(3)]
        self.hear("push", self.api("manager", "post", "review/posts/", {"posts": posts}).text)
        work()

    def mend_and_undo(self):
        for text in ("The night bo…", "The night boat was late"):
            self.upload("posts", json.dumps({"id": "cut", "account": ROBIN, "text": text}))
        self.upload("posts", f"author,body\n{ROBIN},Hi\n")  # which is previewed
        for job in Job.objects.filter(arguments__kind="posts").order_by("-pk"):
            self.hear("undo", self.client.get(f"/p/study/setup/imports/{job.pk}/undo/").text)
            self.post(f"setup/imports/{job.pk}/undo/", confirmed="yes")
        assert Job.objects.last().message == "Removed 1 post."

    def erase(self):
        self.post("oversight/erase/", account=ROBIN)
        self.post("oversight/erase/", account=ROBIN, confirmed="yes")


def twins(cast, community, folder, others, story):
    told = []
    Member.objects.create(project=community.project, user=cast.manager, role="moderator")
    for on_the_list in (["@ROBIN@example.org"], []):
        with transaction.atomic():
            manager = Manager(cast, community, folder)
            manager.upload("comparison", "\n".join([*others, *on_the_list]))
            story(manager)
            told.append(manager.told)
            transaction.set_rollback(True)
    for with_robin, without in zip(*told, strict=True):
        assert with_robin == without


@pytest.fixture(autouse=True)
def own_home(settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"


def probes(manager):
    for kind in LISTS:
        yield lambda kind=kind: manager.upload(kind, ROBIN)
        yield lambda kind=kind: manager.import_one_name(kind, "--replace")
        yield lambda kind=kind: (manager.import_one_name(kind), manager.post("setup/empty/", list=kind))
    yield manager.erase
    yield manager.mend_and_undo
    yield lambda: (manager.push_posts(), manager.post("cases/open/", account=ROBIN), manager.erase())
    yield lambda: manager.upload("follows", f"account,follows\n{ROBIN},a\nb,{ROBIN}\n")
    yield lambda: manager.upload(
        "posts", json.dumps({"author_id": "7", "author": {"username": ROBIN}, "id": 1, "text": "Hi"})
    )


@pytest.mark.parametrize("has_posts", [False, True])
def test_no_probe_with_one_name_tells_the_twins_apart(cast, community, tmp_path, has_posts):
    # Nine others, so that Robin would be the one who makes the list long enough to learn from.
    others = [community.account(f"friend{n}").key for n in range(9)]
    if has_posts:
        community.account(ROBIN)

    def story(manager):
        manager.look()
        for probe in probes(manager):
            with transaction.atomic():
                probe()
                manager.look(["setup/", "audit/"])
                transaction.set_rollback(True)

    twins(cast, community, tmp_path, others, story)


@pytest.mark.parametrize("also_listed", [False, True])
def test_the_pipeline_says_the_same_of_both_twins(cast, community, tmp_path, monkeypatch, train_once, also_listed):
    """Both are given one set of weights, since what a model learns does depend on its training accounts."""
    community.lists()
    Account.objects.filter(group="comparison").update(group="")
    community.account(ROBIN, stances=["for"] * 4)
    community.account("vocal", stances=["against"] * 4, follows=["column", "news"])
    monkeypatch.setattr(training, "train", train_once)

    def story(manager):
        if also_listed:
            manager.upload("listed", ROBIN)
        manager.push_posts()
        community.fit()
        for _ in range(2):
            manager.post("setup/propose/", threshold="0.50")
        assert Proposal.objects.get().account.key == "vocal"
        monkeypatch.setattr(sampling, "_random", random.Random(0))
        manager.post("setup/rhetoric/", count=30)
        manager.hear("sample", str(list(Item.objects.order_by("pk").values_list("text", flat=True))))
        assert Item.objects.count() > 3
        manager.look()
        manager.erase()
        manager.look(["setup/"])

    twins(cast, community, tmp_path, [f"seed-f{n}" for n in range(12)], story)


def test_the_funnel_counts_robin_in_the_same_row_of_both_twins(cast, fitted, tmp_path, stance):
    """Robin argues back, and so gets as far as the guard."""
    stance.defending.update(texts_of(fitted.account(ROBIN, stances=["against"] * 4)))

    def story(manager):
        for threshold, guarded in ((1, 0), (0.5, 1), (0.5, 1)):
            Setup.objects.update(threshold=threshold)
            manager.command("propose")
            assert funnel.latest(fitted.project)["steps"][-1]["held_back"] == guarded
        manager.look(["setup/evaluation/"])

    twins(cast, fitted, tmp_path, ["seed-f0"], story)


def test_after_any_probe_another_tenth_of_the_list_is_left_out_of_training(
    cast, community, tmp_path, monkeypatch, train_once
):
    """Or figures that had not moved would show that the name was on no list."""
    learned = []

    def noting(seeds, *others, **options):
        learned.append({seed.texts[0] for seed in seeds})
        return train_once(seeds, *others, **options)

    community.lists()
    monkeypatch.setattr(training, "train", noting)
    topic = community.topics()

    def fit():
        finish(services.start_fit(**community.given, topics=[topic], base=community.base, settings=QUICK))

    fit()
    for n in range(200):
        community.account(f"friend{n}", group="comparison", others=1)
    fit()
    for _ in range(2):
        Manager(cast, community, tmp_path).erase()
        fit()
    fit()
    _, whole, first, second, again = learned
    assert first < whole and second < whole and first != second == again
    assert len(whole - first) <= 20
