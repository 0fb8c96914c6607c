import io

import pytest
from django.core.management import call_command

from apps.audit.models import Event
from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.jobs.services import cancel
from apps.review.data import lists
from apps.review.models import Account, Case, Post, Proposal
from apps.review.pipeline.services import start_proposing
from apps.review.setup.services import change_setup
from tests.apps.review.cases.conftest import Desk
from tests.apps.review.readers.replies import lines, profile, skeet
from tests.apps.working import work


def groups():
    return dict(Account.objects.exclude(group="").values_list("key", "group"))


@pytest.mark.parametrize(
    "content",
    [
        "id,account,text\n1,ada,Hello\n",
        "Posts of May\n\nusername;content\nada;Hello\n",
        "author\ttext\nada\tHello\n",
        "broken\n" + lines({"account": "ada", "text": "Hello"}),
    ],
)
def test_a_file_of_posts_is_no_list(load, project, content):
    job = load("listed", content, skip_bad=True)
    assert job.state == "failed" and "posts" in job.message and "ada" not in job.message
    assert lists.size(project, "listed") == 0


def test_a_list_is_replaced_or_emptied_and_the_other_lists_count_again(cast, load, project, tmp_path):
    load("posts", lines(*({"account": name, "text": "Hello"} for name in ("ada", "bo", "cy"))))
    assert load("listed", "ada\nbo\nunknown\n").message == "The list of listed accounts has 3 accounts."
    load("comparison", "bo\n")
    assert load("listed", "x;y\n", replace=True).state == "failed"
    assert groups() == {"ada": "listed", "bo": "comparison"}

    client = cast.client(cast.manager)
    client.post("/p/queue/setup/", {"listed": io.BytesIO(b"bo\ncy\n"), "replace": "listed"})
    assert work().message == "The list of listed accounts has 2 accounts."
    assert groups() == {"bo": "comparison", "cy": "listed"}
    assert (
        "The comparison list is empty."
        in client.post("/p/queue/setup/empty/", {"list": "comparison"}, follow=True).text
    )
    assert groups() == {"bo": "listed", "cy": "listed"}

    for name in ("ada", "bo"):
        (tmp_path / name).write_text(name)
    files = [part for name in ("ada", "bo") for part in ("--list", "listed", str(tmp_path / name))]
    call_command("review", "import", "queue", *files, "--replace")
    assert groups() == {"ada": "listed", "bo": "listed"}
    call_command("review", "empty", "queue", "listed")
    assert groups() == {} and Post.objects.count() == 3


def test_a_handle_that_only_follows_have_tied_to_its_id_finds_its_account(load):
    load("follows", lines({"subject": profile("bo"), "follows": [profile("ada")]}))
    load("control", "https://bsky.app/profile/Ada.example.org\n")
    load("posts", lines({"account": "ada.example.org", "text": "Hello"}, {"account": "did:plc:ada", "text": "Again"}))
    load("posts", lines({"feed": [skeet()]}))
    assert groups() == {"did:plc:ada": "control"} and Post.objects.values("account").distinct().count() == 1


@pytest.mark.parametrize("kind", ["listed", "comparison", "control"])
def test_joining_any_list_withdraws_an_undecided_proposal_and_leaves_decisions(cast, kind):
    desk = Desk(cast)
    proposed, muted, other = desk.propose(), desk.decided("mute"), desk.propose()
    Account.objects.update(score=0.95)
    desk.post("ann", "case-claim", proposed)
    before = Event.objects.latest("pk").pk
    desk.post("manager", "setup-data", **{kind: io.BytesIO(f"{proposed.account}\n{muted.account}\n".encode())})
    job = work()
    assert set(Case.objects.all()) == {muted, other} and Proposal.objects.count() == 2
    assert Account.objects.get(score__isnull=False) == other.account
    assert "propos" not in f"{job.message}{job.details}"
    assert not Event.objects.filter(pk__gt=before, data__has_key="case").exists()


def test_a_change_of_language_reaches_the_posts_that_are_there(cast, load, project):
    load("posts", lines(*({"account": "ada", "text": f"Hallo {code}", "lang": code} for code in ("de", "en"))))
    change_setup(actor=cast.manager, project=project, language="de")
    assert work().message == "Checked 2 posts. Set aside for being in another language: 1."
    assert dict(Post.objects.values_list("text", "set_aside")) == {"Hallo de": False, "Hallo en": True}


def test_no_model_runs_until_every_post_is_checked_against_a_new_language(cast, load, project):
    load("posts", lines({"account": "ada", "text": "Hallo", "lang": "de"}))
    given = {"actor": cast.manager, "project": project}
    change_setup(**given, language="de")
    with pytest.raises(Refused, match="Wait for that job"):
        start_proposing(**given)
    with pytest.raises(Refused, match="is using the posts"):
        change_setup(**given, language="fr")

    cancel(actor=cast.manager, job=Job.objects.get(name="check-languages"))
    page = cast.client(cast.manager).get("/p/queue/setup/").text
    assert all(words in page for words in ("save the language again", "cancelled before it started", "Try again"))
    Job.objects.create(**given, name="propose", queue="models")  # as a retry would queue it
    assert "Save the language again" in work().message

    change_setup(**given, language="de")
    assert work().state == "done" and not Post.objects.get().set_aside
    with pytest.raises(Refused, match="no model to propose with"):
        start_proposing(**given)
