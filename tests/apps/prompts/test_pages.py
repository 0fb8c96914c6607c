import pytest

from apps.annotation.models import Exposure
from apps.audit.models import Event
from apps.audit.sentences import sentence_for
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.formats.gazetteer import EntryRow
from apps.gazetteer.services.changes import save_entry
from apps.gazetteer.services.tagging import start_retagging
from apps.jobs.models import Job
from apps.people.models import User
from apps.projects.models import Project
from apps.prompts.models import Draft, Trial
from apps.prompts.queries import prompts_tried
from apps.quality.doubts.queries import recipe
from apps.releases.options import ReleaseOptions
from apps.releases.services import start_release
from apps.taggers import services as taggers
from apps.taggers.models import Prediction, Version
from tests.apps.api.conftest import Api
from tests.apps.prompts.runs import command, predicted
from tests.apps.working import work

pytestmark = pytest.mark.once
PAGE = "/p/study/taggers/prompt/"


def send(client, action, **fields):
    """The page's form, as a browser would send it."""
    form = client.get(PAGE).context["form"]
    return client.post(PAGE, {**form.initial, "max_tokens": "", "action": action, **fields}, follow=True)


def words(response):
    return response.content.decode()


def settled(cast, count, **settings):
    project = cast.project(**settings)
    cast.load(project, [{"id": f"i{n}", "text": f"Text number {n}", "final": {"label": "yes"}} for n in range(count)])
    return project


def test_nothing_is_sent_until_a_manager_opts_in_and_a_run_reuses_the_trial(cast, server):
    project, client = settled(cast, 60), cast.client(cast.manager)
    refused = send(client, "try", base="big:7b", instructions="Be <b>brief</b>.")
    assert "has not opted in" in words(refused) and "Be &lt;b&gt;brief&lt;/b&gt;." in words(refused)
    client.post(f"{PAGE}sending/", {"host": "elsewhere.example"})
    assert "has not opted in" in words(send(client, "try", base="big:7b"))
    assert not Job.objects.filter(queue="prompts").exists()

    client.post(f"{PAGE}sending/", {"host": server.host})
    assert "one must name <code>prompts</code>" in words(send(client, "try", base="big:7b", examples=[]))
    work()
    tried = Item.objects.filter(pk__in=Trial.objects.get().items)
    assert not any(project.is_unassisted(item.key) for item in tried) and not Prediction.objects.exists()
    even = sum(int(item.key[1:]) % 2 == 0 for item in tried)
    assert f"It matches the final on {even} of 20 items" in words(client.get(f"{PAGE}trial/"))
    assert Exposure.objects.filter(user=cast.manager, item__in=tried).count() == 20
    assert "Estimate: 60 items, in 40 calls" in words(client.get(PAGE))

    assert "Saved, and not yet run" in words(send(client, "run", max_tokens=900))
    send(client, "save")
    for _ in range(2):
        send(client, "run")
    assert Job.objects.filter(name="ask").count() == 1
    work()
    assert len(server.calls) == len(predicted()) == 60 and prompts_tried(project.question) == 1
    version = words(client.get("/p/study/taggers/1/", follow=True))
    assert "50.0%" in version and "You are a careful annotator" in version
    assert all(sentence_for(event) for event in Event.objects.all())


def test_a_stale_tab_overwrites_nothing_and_changed_guidelines_are_pointed_out(cast, server):
    settled(cast, 2)
    client = cast.client(cast.manager)
    stale = client.get(PAGE).context["draft"].stamp
    send(client, "save", instructions="The first.")
    refused = send(client, "save", instructions="The second.", stamp=stale)
    assert "Nothing was saved or sent" in words(refused) and "The second." in words(refused)
    Project.objects.update(guidelines="New guidelines.")
    assert client.get(PAGE).context["is_outdated"] and Draft.objects.get().parsed.instructions == "The first."
    updated = send(client, "update").context
    assert (updated["is_outdated"], updated["draft"].parsed.instructions) == (False, "The first.")
    assert send(client, "reset").context["draft"].parsed.instructions == "New guidelines."


def test_harmful_texts_in_a_trial_count_once_towards_the_daily_limit(cast, server):
    settled(cast, 5)
    Project.objects.update(is_harmful=True)
    User.objects.update(daily_limit=3)
    client = cast.client(cast.manager)
    client.post(f"{PAGE}sending/", {"host": server.host})
    send(client, "try", base="big:7b")
    work()
    for _ in range(2):
        page = words(client.get(f"{PAGE}trial/"))
        assert page.count("Text number") == 3 and "That is enough for today" in page


def test_the_api_goes_from_a_prompt_to_predictions(cast, server):
    settled(cast, 3)
    api, run = Api(cast), {"tagger": "llm", "settings": {"cap": "100000"}}
    before = api("manager", "get", "prompt/").json()
    change = {"instructions": "Be brief.", "base": "big:7b", "based_on": before["stamp"]}
    assert "Be brief." in api("manager", "patch", "prompt/", change).json()["messages"][0]["content"]
    assert api("manager", "patch", "prompt/", change).status_code == 409
    assert api("manager", "post", "prelabel/", run).status_code == 409
    assert api("manager", "put", "prompt/opt-in/", {"host": before["host"]}).status_code == 204
    assert api("manager", "get", "prompt/tokens/").json()["calls"] == 3
    api("manager", "post", "prompt/trial/")
    work()
    results = api("manager", "get", "prompt/trial/").json()["results"]
    assert {each["id"]: each["agrees"] for each in results} == {"i0": True, "i1": False, "i2": True}
    assert api("manager", "post", "taggers/", {"tagger": "llm"}).json()["state"] == "done"
    api("manager", "post", "prelabel/", run)
    assert work().message == "llm v1 has answered 3 items. It used no tokens."
    assert api("manager", "get", "prompt/?version=1").json()["instructions"] == "Be brief."
    api("manager", "post", "prompt/trial/")
    api("manager", "delete", "prompt/opt-in/")
    assert Job.objects.latest("pk").state == "cancelled"


def test_other_users_of_the_active_tagger_never_ask_the_model(cast, server):
    project, client = cast.project("spans", ["PER"]), cast.client(cast.manager)
    cast.load(project, [{"text": f"Text number {n}", "spans": []} for n in range(3)])
    waiting = taggers.start_prelabelling(actor=cast.manager, project=project)
    command("train", "study", "--tagger", "llm", "--base", "big:7b")
    assert work() == waiting and "is a language model" in Job.objects.get(pk=waiting.pk).message
    for start in (taggers.start_prelabelling, lambda **given: taggers.start_tagging(**given, texts=[{"text": "Hi"}])):
        with pytest.raises(Refused, match="language model"):
            start(actor=cast.manager, project=project)
    change = save_entry(actor=cast.judge, project=project, row=EntryRow("Mira", "PER"))
    assert start_retagging(actor=cast.judge, change=change) is None
    assert recipe(project)["tagger"] == "tybert"
    assert "does not read the gazetteer" in words(client.get("/p/study/gazetteer/"))
    assert "See the prompt and its cost" in words(client.get("/p/study/taggers/"))
    assert client.get("/p/study/taggers/compare/").status_code == client.get("/p/study/").status_code == 200
    start_release(actor=cast.manager, project=project, options=ReleaseOptions("v1", dev_percent=0, test_percent=0))
    assert work().state == "done"
    assert not server.calls and Version.objects.count() == 1


def test_doctor_says_where_texts_go_and_shows_no_secret(server, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_LLM_URL", "https://user:hunter2@127.0.0.1:9/v1?key=hunter3")
    assert command("doctor", "llm")[0].split(None, 2)[2] == (
        "Projects that opt in send texts to 127.0.0.1:9, and DOUBLEREAD_LLM_KEY is set. No call was made to check it.\n"
    )


def test_the_page_and_the_command_say_which_metadata_the_model_sees(cast, server):
    project, client = cast.project(), cast.client(cast.manager)
    cast.load(project, [{"text": "Text number 1", "meta": {"aspect": "food", "site": "a"}}])
    unseen = "none of its metadata: “aspect” and “site”."
    assert unseen in command("prelabel", "study", "--tagger", "llm", "--base", "big:7b")[1]
    Project.objects.update(shown_meta=["aspect"])
    stale = words(client.get(PAGE))
    assert unseen in stale and "the shown metadata have changed" in stale
    assert "sees “aspect” with each item’s text, and not “site”." in words(send(client, "update"))
