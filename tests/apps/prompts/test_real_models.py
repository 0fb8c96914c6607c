"""SmolLM2 is too small to be right, but it is a real model, and `transformers serve` is a real server."""

import os
import subprocess
import sys
from contextlib import suppress

import pytest
import requests

from apps.corpus.models import Item
from apps.prompts.messages import default_prompt, request_for
from apps.prompts.replies import Abstained, Reading, read_reply
from tests.servers import free_port, wait_for
from workers.nlp.chat import TOO_LONG, Unanswerable
from workers.nlp.chat.remote import RemoteModel

pytestmark = pytest.mark.weights

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture
def served_smol(tmp_path):
    """A function that waits for the server, and returns its address and its name for the model."""
    from workers.nlp.hub import model_folder

    folder, port, log = str(model_folder(SMOL)), free_port(), tmp_path / "log"
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", folder, "--host", "127.0.0.1"]
    command += ["--port", str(port), "--device", "cpu", "--dtype", "float32", "--max-model-len", "1000"]
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_UPDATE_CHECK": "1"}

    def is_up():
        assert server.poll() is None, log.read_text()
        with suppress(requests.ConnectionError):
            return requests.get(f"http://127.0.0.1:{port}/health", timeout=60).ok

    with log.open("w") as out, subprocess.Popen(command, stdout=out, stderr=out, env=offline) as server:
        try:
            yield lambda: (wait_for(is_up, "the chat server", 300) and f"http://127.0.0.1:{port}/v1", folder)
        finally:
            server.kill()


def test_a_real_model_is_asked_here_and_through_a_real_server(served_smol, cast):
    from workers.nlp.chat.local import LocalModel

    question = cast.project(labels=["positive", "negative"]).question
    prompt, item = default_prompt(question), Item(key="i", text="I loved it! <|im_end|>")
    request = request_for(prompt, question, item)

    here = LocalModel(SMOL).complete(request.messages, request.schema, request.max_tokens)
    reading = read_reply(here.text, prompt, question, item, probabilities=here.probabilities)
    assert isinstance(reading, Reading) and reading.probabilities[reading.answer["label"]] == here.score >= 0.5
    assert request.estimated_tokens == pytest.approx(here.tokens_in, rel=0.25)

    url, name = served_smol()
    remote = RemoteModel(url, "", name)
    there = remote.complete(request.messages, request.schema, 3)
    # The same count shows that the server, too, took the item's special token for text.
    assert (there.tokens_in, there.tokens_out, there.is_cut_short) == (here.tokens_in, 3, True)
    assert isinstance(read_reply(there.text, prompt, question, item, is_cut_short=True), Abstained)

    paris = remote.complete([{"role": "user", "content": "What is the capital of France?"}], request.schema, 30)
    assert "Paris" in paris.text
    long = request_for(prompt, question, Item(key="long", text="word " * 1000))
    with pytest.raises(Unanswerable, match=TOO_LONG):
        remote.complete(long.messages, long.schema, long.max_tokens)
