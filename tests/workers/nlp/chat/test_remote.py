import json
import math
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from email.utils import formatdate

import pytest

from tests.chat_server import DROP, HANG, TRICKLE, ChatServer, Raw, completion, error
from tests.workers.nlp.chat.asking import MESSAGES, ONE_LABEL, schema_of
from workers.nlp.chat import TOO_LONG, Completion, Stopped, Unanswerable, wire
from workers.nlp.chat.remote import Patience, RemoteModel
from workers.nlp.contract import ModelError

KEY = "sk-live/0123456789abcdef"
YES = '{"rationale": "It is.", "label": "yes"}'
HASTY = Patience(first_wait=0.001, longest_wait=0.002)


@pytest.fixture
def server():
    with ChatServer(lambda call: YES, key=KEY) as server:
        yield server


@pytest.fixture
def model(server):
    return RemoteModel(server.url, KEY, "big", patience=HASTY)


def ask(model, messages=MESSAGES):
    return model.complete(messages, ONE_LABEL, 50)


def test_it_posts_a_strict_schema_with_the_key_whatever_a_netrc_says(server, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login someone password else")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert ask(RemoteModel(f"{server.url}/", f"{KEY}\n", "big")) == Completion(YES, 100, 10)
    assert server.calls[0].body == {
        "model": "big",
        "messages": MESSAGES,
        "temperature": 0,
        "max_tokens": 50,
        "logprobs": True,
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": ONE_LABEL},
        },
    }


def test_the_score_is_the_probability_of_the_labels_own_tokens(server, model):
    tokens = [
        ('{"rationale": "Not \\"label\\": \\"no\\"", "label":', -9),
        (' "not', -0.5),
        (" sure", -0.25),
        ('"}', -3),
    ]
    reply = completion("".join(token for token, _ in tokens), logprobs=tokens)
    server.script(reply, reply, completion(YES, logprobs=[(YES, "high")]))
    assert ask(model).score == pytest.approx(math.exp(-0.75))
    assert model.complete(MESSAGES, schema_of(text={"type": "string"}), 50).score is None
    assert ask(model).score is None


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (completion(None), Completion("", 100, 10)),
        (completion('{"rat', finish="length"), Completion('{"rat', 100, 10, is_cut_short=True)),
        (completion([{"type": "thinking"}, {"type": "text", "text": YES}]), Completion(YES, 100, 10)),
        (completion("a\0\ud800", tokens=(-5, 1.5)), Completion("a\ufffd\ufffd", 0, 0)),
        (Raw(200, {"choices": [{"message": {"content": YES}}], "usage": None}), Completion(YES, 0, 0)),
    ],
)
def test_odd_completions(server, model, reply, expected):
    server.script(reply)
    assert ask(model) == expected


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (completion(None, refusal="I cannot."), "declined"),
        (completion("", finish="content_filter"), "declined"),
        (error(400, "Filtered", code="content_filter"), "declined"),
        (error(400, "The maximum context length is 4096. Lower max_tokens."), TOO_LONG),
        (Raw(413, b"<html>"), TOO_LONG),
        (completion(YES, tokens=(2048, 10)), TOO_LONG),  # it read only a part
    ],
)
def test_one_item_may_be_unanswerable(server, model, reply, reason):
    server.script(reply)
    with pytest.raises(Unanswerable, match=reason) as raised:
        ask(model, [{"role": "user", "content": "word " * 3000}])
    assert (len(server.calls), raised.value.may_pass) == (1, False)
    assert raised.value.tokens_out == (10 if reply.status == 200 else 0)


@pytest.mark.parametrize(
    "fault",
    [
        error(500),
        error(503),
        error(429),
        DROP,
        replace(completion(YES), manner="break"),
        Raw(200, b"<html>"),
        Raw(200, []),
    ],
)
def test_a_passing_fault_is_tried_again(server, model, fault):
    server.script(fault, fault)
    assert (ask(model).text, len(server.calls)) == (YES, 3)


@pytest.mark.parametrize(
    ("fault", "calls", "cause"),
    [
        (error(401, f"Bad key {KEY[:12]}***"), 1, r"refused the key \(401\)"),
        (error(403, KEY), 1, "does not allow this key"),
        (error(404, f"Not for {KEY}"), 1, r'no model "big", or no such address \(404: Not for \[key\]\)'),
        (error(429, code="insufficient_quota"), 1, "quota or credit is used up"),
        (error(402), 1, "quota or credit is used up"),
        (error(429, retry_after=7200), 1, "a wait of 120 minutes"),
        (error(429), HASTY.refusals, "rate limit"),
        (error(500, f"Headers: Bearer {KEY}"), HASTY.attempts, r"kept failing \(500: Headers: Bearer \[key\]\)"),
        (error(500, f"Choked on {MESSAGES[1]['content']}"), HASTY.attempts, r"kept failing \(500\)"),
        (error(400, "Unknown model"), 4, r"refused the request \(400: Unknown model\)"),
        (DROP, HASTY.attempts, "dropped the connection"),
        (Raw(200, b" " * (wire.MOST_BYTES + 1)), HASTY.attempts, "more than 4 MB"),
    ],
)
def test_a_lasting_fault_ends_the_run_with_its_cause_and_without_the_key(server, model, fault, calls, cause):
    server.answer, model._patience = lambda call: fault, replace(HASTY, gives_up_after=1)
    with pytest.raises(ModelError, match=cause) as raised:
        ask(model)
    assert len(server.calls) == calls
    assert KEY[:12] not in "".join(traceback.format_exception(raised.value)) + repr(model)


@pytest.mark.parametrize("fault", [HANG, TRICKLE])
def test_a_reply_that_never_ends_is_given_up(server, fault):
    server.script(fault)
    with pytest.raises(ModelError, match="did not answer in time"):
        ask(RemoteModel(server.url, KEY, "big", patience=Patience(for_a_reply=0.1, attempts=1)))


@pytest.mark.parametrize("fault", [error(500), DROP])
def test_items_that_break_the_server_are_passed_over_but_an_outage_is_not(server, fault):
    model = RemoteModel(server.url, KEY, "big", patience=replace(HASTY, gives_up_after=6))
    server.answer = lambda call: fault
    for _ in range(5):
        with pytest.raises(Unanswerable) as raised:
            ask(model)
        assert raised.value.may_pass
    with pytest.raises(ModelError, match="Check the server"):
        ask(model)
    assert len(server.calls) == 3 * HASTY.attempts + 3


def test_a_redirect_is_not_followed(server, model):
    with ChatServer() as elsewhere:
        server.script(error(307, location=f"{elsewhere.url}/chat/completions"))
        with pytest.raises(ModelError, match="redirects"):
            ask(model)
    assert not elsewhere.calls


def test_a_key_that_the_model_repeats_is_hidden_even_in_escapes(server, model):
    server.script(f'{{"rationale": "{KEY} or {KEY.replace("/", chr(92) + "/")} or \\u0073{KEY[1:]}"}}')
    assert json.loads(ask(model).text) == {"rationale": "[key] or [key] or [key]"}


def test_a_placeholder_key_leaves_a_label_of_that_name_alone():
    with ChatServer(lambda call: '{"label": "kind"}') as server:
        assert ask(RemoteModel(server.url, "kind", "big")).text == '{"label": "kind"}'


@pytest.mark.parametrize(("url", "key"), [("file:///secret", ""), ("http://127.0.0.1:secret", ""), (None, "a\nsecret")])
def test_bad_settings_are_named_and_not_repeated(server, url, key):
    with pytest.raises(ModelError, match="DOUBLEREAD_LLM_" + ("KEY" if key else "URL")) as raised:
        RemoteModel(url or server.url, key, "big")
    assert "secret" not in str(raised.value)


def test_options_that_a_server_refuses_are_left_out_from_then_on(server, model):
    server.refuses = ("max_tokens", "temperature", "response_format", "logprobs")
    server.script(error(400, "System role not supported"))
    ask(model)
    server.calls.clear()
    ask(model)
    merged = {"role": "user", "content": "\n\n".join(each["content"] for each in MESSAGES)}
    assert [call.body for call in server.calls] == [{"model": "big", "messages": [merged], "max_completion_tokens": 50}]


def test_a_refusal_that_names_nothing_costs_no_more_options_than_it_must(server, model):
    server.answer = lambda call: error(422, "Invalid") if "logprobs" in call.body else YES
    ask(model)
    assert server.calls[-1].body.keys() == server.calls[0].body.keys() - {"logprobs"}


def test_a_429_holds_every_thread(server, model):
    server.script(error(429, retry_after=0.3))
    with ThreadPoolExecutor(4) as pool:
        asked = [pool.submit(ask, model)]
        while not model._not_before:
            time.sleep(0.001)
        asked += [pool.submit(ask, model) for _ in range(3)]
    assert [each.result().text for each in asked] == [YES] * 4
    assert min(call.at for call in server.calls[1:]) >= server.calls[0].at + 0.3


def test_retry_after_may_be_a_date(server, model):
    server.script(error(429, retry_after=formatdate(time.time() + 3610, usegmt=True)))
    with pytest.raises(ModelError, match="a wait of 60 minutes"):
        ask(model)


@pytest.mark.parametrize("fault", [error(429, retry_after=600), HANG])
def test_it_can_be_stopped_while_it_waits(server, model, fault, monkeypatch):
    monkeypatch.setattr(wire, "_SECONDS_TO_FINISH", 0)
    server.answer = lambda call: threading.Timer(0.01, model.stop).start() or fault
    with pytest.raises(Stopped):
        ask(model)
    assert len(server.calls) == 1


def test_a_reply_that_is_on_its_way_at_a_stop_is_kept(server, model):
    server.answer = lambda call: model.stop() or YES
    assert ask(model).text == YES
