import io
import json
import re
from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from apps.jobs import running
from apps.jobs.models import Job
from apps.review.cases import claiming
from apps.review.context import asking
from apps.review.data import digests, importing
from apps.review.data.erasing import erase_again, erase_named
from apps.review.data.expiry import expire_posts
from apps.review.models import Account, AccountProfile, Case, Connection, Decision, Post, PostContext, PostOnServer
from apps.review.readers.posts import read_posts
from tests.apps.review.cases.conftest import Desk
from tests.mastodon_server import DOMAIN, MastodonServer


class Reading(Desk):
    """With a case on Robin, which Ann has taken."""

    def load(self, *values):
        file = io.BytesIO("\n".join(map(json.dumps, values)).encode())
        job = importing.start_import(
            actor=self.cast.manager, project=self.project, kind="posts", content=file, send=False
        )
        running.run(job.pk, {importing.JOB: importing.run_import})
        self.robin = Account.objects.get(key__contains="robin")
        self.case = Case.objects.get_or_create(project=self.project, account=self.robin, opened_by=self.cast.ben)[0]
        claiming.claim(actor=self.cast.ann, project=self.project, case_id=self.case.pk)

    def connect(self, server, *statuses):
        self.load(*statuses)
        Connection.objects.create(project=self.project, address=server.url)
        for post in Post.objects.all():
            PostOnServer.objects.create(post=post, host=server.url.partition("//")[2], key=post.key.rpartition("/")[2])

    def fetch(self):
        assert self.post("ann", "case-context-fetch", self.case, shown=self.posts(self.robin)).status_code == 200
        job = Job.objects.filter(name=asking.JOB).latest("pk")
        running.run(job.pk, {asking.JOB: asking.run_fetch})
        return self.page("ann", "case-context", self.case)

    @property
    def shown(self):
        return self.page("ann", "case", self.case)


@pytest.fixture
def desk(cast, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    return Reading(cast)


@pytest.fixture
def server(monkeypatch):
    with MastodonServer() as server:
        server.set_environment(monkeypatch)
        yield server


def covered(page):
    return re.findall(r'<span class="excerpt[^>]*>(.*?)</span>', page, re.DOTALL)


def ticks(page):
    return [(int(pk), bool(on)) for pk, on in re.findall(r'type="checkbox" name="post" value="(\d+)"( checked)?', page)]


def stored():
    return str([*PostContext.objects.values(), *AccountProfile.objects.values()])


def bluesky(user, key, text, **record):
    author = {"did": f"did:plc:{user}", "handle": f"{user}.example.org", "displayName": user.title()}
    uri = f"at://did:plc:{user}/app.bsky.feed.post/{key}"
    return {"post": {"uri": uri, "author": author, "record": {"text": text, **record}}}


def test_alt_text_and_profiles_are_read_from_each_network(tmp_path):
    images = {"images": [{"alt": "A boat", "image": {}}, {"alt": "", "image": {}}]}
    x = {
        "data": [{"id": "1", "author_id": "7", "text": "Look", "attachments": {"media_keys": ["3_1", "3_2"]}}],
        "includes": {
            "users": [{"id": "7", "username": "robin", "name": "Robin", "description": "Sails"}],
            "media": [{"media_key": "3_1", "type": "photo", "alt_text": "A pier"}],
        },
    }
    embeds = [images, {"media": {"video": {"size": 1}, "alt": "A film"}}, {"items": [{"alt": "A gull"}]}]
    values = [*(bluesky("robin", n, "Look", embed=embed) for n, embed in enumerate(embeds)), x]
    (path := tmp_path / "posts.jsonl").write_text("\n".join(map(json.dumps, values)))
    posts = list(read_posts(path, notes=Counter()))
    assert [[part.text for part in post.context] for post in posts] == [
        ["A boat", ""],
        ["A film"],
        ["A gull"],
        ["A pier"],
    ]
    assert {(post.text, post.about.name) for post in posts} == {("Look", "Robin")}
    assert posts[-1].about.bio == "Sails"


def test_a_file_gives_parents_alt_text_and_the_profile_all_covered(desk, server):
    server.account(
        "robin", display_name="Robin R", note="<p>I &lt;3 ferries</p>", fields=[{"name": "Home", "value": "Hull"}]
    )
    parent = server.post("sam", "The night boat is fine, @kit")
    picture = {"description": "A sinking boat", "url": "https://files.example.org/1.png"}
    desk.load(parent, server.post("robin", "@sam Only fools take it", reply_to=parent, media_attachments=[picture]))
    page = desk.shown
    assert {"The night boat is fine, @user", "A sinking boat", "Robin R\nI &lt;3 ferries\nHome: Hull"} <= {
        *covered(page)
    }
    assert "files.example.org" not in page
    assert "Fetch the context" not in page
    assert ticks(page) == [(desk.posts(desk.robin)[0], False)]

    erase_named(actor=desk.cast.ann, project=desk.project, name=f"sam@{DOMAIN}")
    assert "night boat" not in desk.shown
    Case.objects.update(stage="closed")
    Post.objects.update(imported_at=timezone.now() - timedelta(days=91))
    expire_posts(project=desk.project)
    assert not AccountProfile.objects.exists()


@pytest.mark.once
def test_a_stored_parent_is_found_by_its_page_or_its_id(desk):
    parent = bluesky("sam", "a", "By its page")
    reply = bluesky("robin", "b", "No", reply={"parent": {"uri": parent["post"]["uri"]}})
    flat = {"account": "did:plc:robin", "id": "d", "text": "Never", "replies_to": "c"}
    desk.load(parent, reply, {"id": "c", "account": "kit", "text": "By its id"}, flat)
    assert {"By its page", "By its id"} <= {*covered(page := desk.shown)}
    assert "did:plc:sam" not in page


@pytest.mark.once
def test_fetched_context_names_nobody_and_is_no_post(desk, server):
    top = server.post("robin", "Ferries are slow")
    parent = server.post("wrenreporter", "Not so, ask @kit at https://kit.example.org/me", reply_to=top)
    edited = server.post("robin", "You fool", reply_to=parent)
    server.edit(edited, "You are mistaken")
    secret = server.post("sam", "For followers only", reply_to=top, visibility="private")
    deleted = server.statuses.pop(server.post("sam", "Since deleted")["id"])
    desk.connect(server, edited, *(server.post("robin", "No", reply_to=each) for each in (secret, deleted)))
    server.account("robin", note="<p>New bio</p>")
    before = list(Post.objects.values())
    assert "A reply, to a post that is not shown" in desk.shown
    assert server.requests == []

    swapped = desk.fetch()
    assert "Fetched the context of 3 posts." in swapped
    sent = len(server.requests)
    for page in (swapped, desk.shown):
        assert {"Ferries are slow", "Not so, ask @user at [link]", "You fool", "New bio"} <= {*covered(page)}
        assert page.count("It answers a post that is deleted or not public") == 2
    assert len(server.requests) == sent
    assert not re.search("wrenreporter|kit|sam|followers only", stored() + swapped)
    # Scoring, proposing, sampling and ticking all take posts, and context made or changed none.
    assert list(Post.objects.values()) == before
    assert list(Account.objects.all()) == [desk.robin]
    assert {pk for pk, _ in ticks(desk.shown)} == set(desk.posts(desk.robin))

    server.answer(403)
    assert "does not let the token read this" in desk.fetch()
    assert "Ferries are slow" in stored()


def test_a_grandparent_never_passes_for_a_parent_that_the_server_leaves_out(desk, server):
    top = server.post("sam", "Public")
    desk.connect(server, server.post("robin", "No", reply_to=server.post("sam", "Hidden", reply_to=top)))
    server.answer(200, body={"ancestors": [top]}, after=1)
    desk.fetch()
    assert PostContext.objects.get().parents == [{"missing": "unavailable"}]


@pytest.mark.parametrize("restored", [False, True])
def test_erasure_reaches_a_parent_in_another_accounts_case_for_good(desk, server, restored):
    desk.connect(server, server.post("robin", "No", reply_to=server.post("sam", "The night boat")))
    assert "The night boat" in desk.fetch()
    name, who = f"Sam@{DOMAIN}", {"actor": desk.cast.ann, "project": desk.project}
    if restored:
        erase_again(**who, erasures={digests.of_name(desk.project, name): timezone.now()})
    else:
        assert erase_named(**who, name=name).quotations == 1
    assert "night boat" not in stored()
    assert "It answers a post of an account that was erased" in desk.fetch()
    assert "night boat" not in stored()
    erase_named(**who, name=f"robin@{DOMAIN}")
    assert stored() == "[]"


def test_context_expires_once_its_case_can_no_longer_be_appealed(desk, server):
    desk.connect(server, server.post("robin", "No", reply_to=server.post("sam", "The night boat")))
    desk.fetch()
    assert desk.decide("ann", desk.case, "mute").status_code == 200
    expire_posts(project=desk.project)
    assert "The night boat" in stored()
    Decision.objects.update(lapses_on=timezone.localdate())
    expire_posts(project=desk.project)
    assert (stored(), Post.objects.count()) == ("[]", 1)
    assert desk.post("ann", "case-context-fetch", desk.case).status_code == 409


@pytest.mark.once
def test_search_finds_only_the_accounts_posts_and_keeps_ticks(desk):
    desk.load(*({"id": n, "account": "robin", "text": f"{'Die FÄHRE' if n % 2 else 'Bus'} no {n}"} for n in range(70)))
    desk.load({"id": "other", "account": "sam", "text": "Die Fähre"})
    own = desk.posts(desk.robin)
    ticked = [own[0], own[1], own[-1]]  # the last is among the latest, which stay on the page

    def search(**fields):
        return desk.post("ann", "case-posts", desk.case, **fields).content.decode()

    first, second = search(q="fähre die", post=ticked), search(q="fähre die", kept=ticked[:2], page=2)
    assert "35 posts have" in first
    assert ticks(first + second) == [(own[1], True), (own[0], True), *((pk, False) for pk in own[63:2:-2])]
    nothing = search(q="<b>%", post=ticked)
    assert "No post has “<bdi>&lt;b&gt;%</bdi>”" in nothing
    assert ticks(nothing) == [(own[1], True), (own[0], True)]
