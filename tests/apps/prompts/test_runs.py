import json
import threading

import pytest
from django.core import serializers
from django.core.management import CommandError

from apps.archiving.deleting import delete
from apps.audit.models import Event
from apps.corpus.models import Item
from apps.jobs import running
from apps.jobs import services as jobs
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.prompts import drafts, queries, services
from apps.prompts.models import Draft, FrozenPrompt, OptIn, Reply, Usage
from apps.prompts.options import Options
from apps.review.data.erasing_samples import erase_samples
from apps.review.models import Account, SampledPost
from apps.splits.models import Holdout
from apps.splits.queries import SplitHistory
from apps.taggers.models import Abstention, Prediction, Version
from tests import tiny_models
from tests.apps.prompts.runs import KEY, by_parity, command, number_in, predicted, prelabel
from tests.apps.working import work
from tests.chat_server import completion, error, first_choice
from workers.tasks import HANDLERS
from workers.tasks.llm import calling

once = pytest.mark.once


@pytest.fixture
def project(cast):
    project = cast.project()
    cast.items(project, 10)
    return project


def queue_run(cast, project, server, **options):
    services.opt_in(actor=cast.manager, project=project, host=server.host)
    each = drafts.of_each(cast.manager, project, base="big:7b")
    return services.start_run(actor=cast.manager, project=project, setups=each, options=Options(**options))


def test_a_run_answers_every_item_and_pays_once_for_each_text(cast, project, server):
    cast.load(project, [{"id": "twin", "text": "Text number 3"}])
    out, err = prelabel()
    assert predicted() == {f"i{n}": "no" if n % 2 else "yes" for n in range(10)} | {"twin": "no"}
    assert out == "llm v1 has answered 11 items. It made 10 calls, and used 1,100 tokens: 1,000 in and 100 out.\n"
    assert f"Texts go to big:7b at {server.host}.\nEstimate: 11 items, in 10 calls." in err
    assert Prediction.objects.first().rationale == "By its number."
    assert prelabel()[0] == command("prelabel", "study")[0] == "llm v1 has answered 11 items. It used no tokens.\n"
    assert len(server.calls) == 10
    everything = [
        row for model in (Job, Event, OptIn, Draft, FrozenPrompt, Reply, Version) for row in model.objects.all()
    ]
    assert KEY not in serializers.serialize("json", everything) + err
    assert delete(project)
    assert not Reply.objects.exists()


@once
def test_an_estimate_sends_and_saves_nothing_and_matches_what_is_then_sent(project, server):
    out = prelabel("--estimate")[0]
    assert not (server.calls or Version.objects.exists() or OptIn.objects.exists() or Draft.objects.exists())
    prelabel()
    estimated = int(out.partition("take about ")[2].split()[0].replace(",", ""))
    assert estimated == pytest.approx(sum(len(call.text) for call in server.calls) / 3.5, rel=0.1)
    assert prelabel("--estimate")[0] == "No item is left to ask about, so a run takes no tokens.\n"


@once
def test_read_items_come_first_and_examples_are_neither_asked_nor_scored(cast, server):
    project = cast.project()
    rows = [{"id": f"i{n}", "text": f"Text number {n}"} for n in range(20)]
    for n in range(14, 20):
        rows[n]["final"] = {"label": "yes"}
    cast.load(project, [*rows, {"id": "twin", "text": "The passage that the guidelines quote: Text number 98"}])
    cast.load(
        project, [{"id": "quoted", "text": "An example that is quoted: Text number 99", "final": {"label": "no"}}]
    )
    Project.objects.update(guidelines="> An example that is quoted: Text number 99")
    command("prompt", "study", "--examples", "")
    prelabel(parallel=1, items="read")
    assert sorted(map(number_in, server.calls)) == list(range(14, 20))
    version = Version.objects.get()
    assert (version.scores["n"], version.scores["value"], version.learned_from) == (6, 0.5, 1)
    assert Holdout.objects.get(job=version.job).finals == queries.prompt_of(version).item_keys == ["quoted"]
    assert SplitHistory.of(project).training_plan is None
    server.calls.clear()
    prelabel("--base", "other", parallel=1)
    asked = list(map(number_in, server.calls))
    assert sorted(asked[:6]) == list(range(14, 20)) and sorted(asked[6:]) == [*range(14), 98] != asked[6:]
    assert queries.prompts_tried(project.question) == 2
    assert Version.objects.get(is_active=True).base == "other"


@once
def test_a_cap_holds_with_parallel_calls_and_across_a_retry(cast, project, server):
    server.answer = lambda call: completion('{"label": "yes"}', tokens=(4000, 1000))
    server.script(server.answer(None), error(401))
    job = queue_run(cast, project, server, cap=17_000, parallel=8)
    assert work().state == "failed"
    jobs.retry(actor=cast.manager, job=job)
    assert work().message == (
        "The run stopped at its cap of 17,000 tokens, since another call could take 5,000. llm v1 has answered 3 "
        "items. 7 items are left to ask. It made 3 calls, and used 15,000 tokens: 12,000 in and 3,000 out."
    )
    assert len(server.calls) == 4


@once
def test_tokens_that_the_server_does_not_count_are_estimated_and_capped(project, server):
    server.answer = lambda call: completion('{"label": "yes"}', tokens=(0, 0))
    out = prelabel(cap=3000)[0]
    assert 0 < len(server.calls) < 10 and Usage.objects.get().tokens <= 3000
    assert f"The server gave no count for {len(server.calls)} calls" in out


@once
def test_an_invalid_reply_is_kept_and_a_failure_is_asked_again(project, server):
    bad = {3: "I would rather not.", 4: error(400, "Unreadable")}
    server.answer = lambda call: bad.get(number_in(call)) or by_parity(call)
    Item.objects.filter(key="i4").update(state="partial")  # so that it is first, before the server is known to work
    with pytest.raises(CommandError) as failure:
        prelabel(parallel=1)
    assert str(failure.value).startswith(
        f"The language model’s server at {server.host} refused the request (400: Unreadable). 1 request failed, which "
        "the next run sends again. llm v1 has answered 8 items, and abstained on 1. 1 item is left to ask."
    )
    assert "Abstained on 1: The reply is neither JSON nor a label." in str(failure.value)
    with pytest.raises(CommandError, match="No call was answered, so no tokens are counted"):
        prelabel()
    server.answer, server.calls[:] = by_parity, []
    prelabel()
    assert list(map(number_in, server.calls)) == [4]
    assert prelabel(invalid="ask-again")[0].startswith("llm v1 has answered 10 items. It made 1 call")
    assert not Abstention.objects.exists()


@once
def test_a_model_that_never_answers_is_stopped_early(cast, server):
    cast.items(cast.project(), 40)
    server.answer = lambda call: "Hello!"
    with pytest.raises(CommandError, match=r"stopped early, because none of the model’s first 20 .* 20 items are left"):
        prelabel(parallel=1)
    assert len(server.calls) == Abstention.objects.count() == 20


@once
def test_questions_are_answered_in_turn_where_they_apply(cast, server, tmp_path):
    project = cast.study()
    rows = [{"id": f"i{n}", "text": f"Text number {n}"} for n in range(4)]
    rows[2]["annotations"] = [{"annotator": "ann", "answers": {"severity": "mild", "types": ["racist"]}}]
    cast.load(project, rows)
    server.answer = lambda call: (
        {"label": "strong" if number_in(call) == 1 else "none"}
        if "label" in call.schema["properties"]
        else first_choice(call)
    )
    err = prelabel()[1]
    asked = {
        key: sorted(Prediction.objects.filter(question__key=key).values_list("item__key", flat=True))
        for key in ("types", "why")
    }
    assert asked == {"types": ["i1", "i2"], "why": ["i0", "i1", "i2", "i3"]}
    command("export", "study", "-o", tmp_path / "all.jsonl")
    exported = [json.loads(line)["prediction"] for line in (tmp_path / "all.jsonl").read_text().splitlines()]
    assert [(each["tagger"], "types" in each["answers"]) for each in exported[:2]] == [("llm", False), ("llm", True)]
    cast.load(copy := cast.study(slug="copy"), (tmp_path / "all.jsonl").read_text())
    columns = ("item__key", "question__key", "number", "rationale", "is_prelabel")
    original, imported = (
        sorted(Prediction.objects.filter(item__project=it).values_list(*columns)) for it in (project, copy)
    )
    assert original == imported
    assert "Estimate for “types”: up to 4 items" in err
    assert "types: Left out: 2 items to which the question does not apply" in err


@once
def test_sampled_posts_are_never_sent_and_their_replies_are_erased_with_them(cast, project, server):
    prelabel(items="all", cap=10**6)
    account = Account.objects.create(project=cast.project("review", (), "queue"), key="someone")
    for item in Item.objects.filter(key__in=["i1", "i2"]):
        SampledPost.objects.create(account=account, item=item)
    server.calls.clear()
    assert (
        "Left out: 2 items sampled from a review queue, whose posts are never sent out."
        in prelabel("--base", "other")[1]
    )
    services.start_trial(actor=cast.manager, draft=drafts.of_each(cast.manager, project, base="third")[0])
    assert work().message.startswith("The model answered 8 of 8 items.")
    assert not {1, 2} & set(map(number_in, server.calls))
    erase_samples(cast.manager, account)
    assert not Reply.objects.filter(item__key__in=["i1", "i2"]).exists()


@once
def test_an_opt_in_is_for_one_address_and_credentials_are_not_kept(cast, project, server, monkeypatch):
    monkeypatch.setenv("DOUBLEREAD_LLM_URL", server.url.replace("//", "//user:hunter2@"))
    out = command("train", "study", "--tagger", "llm", "--base", "big:7b")[0]
    assert out.startswith(f"llm v1 holds the prompt for big:7b at {server.host}, and is the active tagger.")
    assert "hunter2" not in json.dumps([list(each.objects.values()) for each in (OptIn, Draft, Event)], default=str)
    monkeypatch.setenv("DOUBLEREAD_LLM_URL", server.url + "/other")
    with pytest.raises(CommandError, match=r"Nothing was sent.*names another address"):
        command("prelabel", "study")
    monkeypatch.setenv("DOUBLEREAD_LLM_URL", server.url)
    command("prelabel", "study", "--queue")
    assert command("prompt", "study", "--opt-out")[0].endswith("Cancelled 1 job.\n")
    jobs.retry(actor=cast.manager, job=Job.objects.get(name="ask"))
    assert "has not opted in" in work().message
    assert not server.calls


@once
def test_a_version_for_a_local_model_stays_local(project, server, monkeypatch, tmp_path):
    monkeypatch.delenv("DOUBLEREAD_LLM_URL")
    command("train", "study", "--tagger", "llm", "--base", tmp_path)
    monkeypatch.setenv("DOUBLEREAD_LLM_URL", server.url)
    assert f"{tmp_path} runs here." in command("prelabel", "study", "--queue")[1]
    assert not Job.objects.get(name="ask").arguments["is_remote"]
    with pytest.raises(CommandError, match="Name the model to ask at"):
        command("prelabel", "study", "--tagger", "llm")


@once
def test_a_prompt_comes_from_a_file_and_stays_until_it_is_reset(project, server, tmp_path):
    (file := tmp_path / "prompt.txt").write_text("Even numbers are yes.\n")
    prelabel("--prompt", file)
    assert all("Even numbers are yes." in call.text for call in server.calls)
    Project.objects.update(guidelines="Odd numbers are no.")
    out, err = command("prompt", "study")
    assert out == "Even numbers are yes.\n" and "have changed since this prompt was written" in err
    [sent] = [call for call in server.calls if number_in(call) == 0]
    shown = "\n\n".join(f"[{each['role']}]\n{each['content']}" for each in sent.body["messages"])
    assert command("prompt", "study", "--messages")[0].strip() == shown.strip()
    assert command("prompt", "study", "--reset") == ("Odd numbers are no.\n", "Examples: none.\n")
    assert queries.prompt_of(Version.objects.get()).instructions == "Even numbers are yes."


@once
def test_a_run_gives_way_to_a_waiting_job_and_goes_on_afterwards(cast, project, server, monkeypatch):
    monkeypatch.setattr(calling, "TURN_SECONDS", 0)
    monkeypatch.setattr(calling, "_TURN_TO_PREPARATION", 0)
    monkeypatch.setattr(calling, "_GLANCE", 0.0001)
    run = queue_run(cast, project, server, parallel=1)
    trial = services.start_trial(actor=cast.manager, draft=drafts.current(project.question))
    running.run(run.pk, HANDLERS)
    assert (Job.objects.get(pk=run.pk).state, len(predicted())) == ("queued", 1)
    work()
    assert {job.state for job in Job.objects.filter(pk__in=[run.pk, trial.pk])} == {"done"}
    assert len(predicted()) == len(server.calls) == 10


def test_a_cancelled_run_keeps_the_replies_that_were_on_their_way(cast, project, server):
    cancelled = threading.Event()
    server.answer = lambda call: cancelled.wait(30) and by_parity(call)
    job = queue_run(cast, project, server, parallel=3)

    def cancel_once_it_has_called(*progress):
        if len(server.calls) == 3:
            jobs.cancel(actor=cast.manager, job=job)
            cancelled.set()

    running.run(job.pk, HANDLERS, echo=cancel_once_it_has_called)
    assert job.message.startswith("It was cancelled. The replies that it had received stay")
    assert Usage.objects.values_list("calls", "reserved").get() == (3, 0)
    jobs.retry(actor=cast.manager, job=job)
    assert work().message.startswith("llm v1 has answered 10 items. It made 10 calls")
    assert sorted(map(number_in, server.calls)) == list(range(10))


@once
@pytest.mark.tiny_model
def test_a_local_model_answers_with_probabilities_and_nothing_is_sent(cast, server, monkeypatch, tmp_path):
    cast.items(cast.project(), 2)
    monkeypatch.delenv("DOUBLEREAD_LLM_URL")
    out = prelabel("--base", tiny_models.chat_model(tmp_path))[0]
    assert out.startswith("llm v1 has answered 2 items. It made 2 calls") and not server.calls
    for each in Prediction.objects.all():
        assert each.score == pytest.approx(each.probabilities[each.answer["label"]])
