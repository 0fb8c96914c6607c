"""The hub's client reads its settings on import, so these tests start a process, pointed at a hub on loopback."""

import hashlib
import os
import shutil
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from workers.nlp.contract import ModelError
from workers.nlp.hub import model_folder

SCRIPT = """
import sys
from workers.nlp.contract import ModelError
from workers.nlp.hub import model_folder
for name in sys.argv[1:]:
    try:
        print(model_folder(name))
    except ModelError as error:
        print(error)
"""


@pytest.fixture
def mirror():
    """It cannot list. Its `files` are each some bytes or a status."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.asked.append(self.path)
            file = server.files.get(self.path.rpartition("/")[2], 404) if "/resolve/" in self.path else 404
            if isinstance(file, int):
                return self.send_error(file)
            self.send_response(200)
            self.send_header("X-Repo-Commit", "b" * 40)
            self.send_header("ETag", hashlib.sha256(file).hexdigest())
            self.send_header("Content-Length", str(len(file)))
            self.end_headers()
            return self.wfile.write(file if self.command == "GET" else b"")

        do_GET = do_HEAD

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.files = [], {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def find(tmp_path, mirror):
    def run(*names, port=mirror.server_port, **variables):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(("HF_", "TRANSFORMERS_"))}
        hub = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1"}
        result = subprocess.run(
            [sys.executable, "-c", SCRIPT, *names],
            env=inherited | hub | variables,
            cwd=Path(__file__).parents[3],
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.stderr == ""
        return result.stdout.splitlines()

    return run


@pytest.fixture
def cached(tmp_path, tiny_masked_lm):
    repository = tmp_path / "hub" / "models--someone--tiny"
    (repository / "refs").mkdir(parents=True)
    (repository / "refs" / "main").write_text("a" * 40)
    return shutil.copytree(tiny_masked_lm, repository / "snapshots" / ("a" * 40))


def test_the_hub_is_asked_only_about_what_is_not_cached(find, cached, mirror):
    found, unknown, impossible = find("someone/tiny", "someone/other", "someone/ti--ny")
    assert found == str(cached.resolve())
    assert "Check the spelling" in unknown and "Check the spelling" in impossible
    assert {path.split("/")[2] for path in mirror.asked} == {"other"}


def test_a_download_needs_no_listing_and_fetches_nothing_that_can_run(find, mirror):
    wanted = {"config.json": b"{}", "vocab.txt": b"a", "model-1.safetensors": b"1"}
    wanted["model.safetensors.index.json"] = b'{"weight_map": {"a": "model-1.safetensors", "b": "model-2.bin"}}'
    mirror.files = wanted | {"model-2.bin": b"2", "pytorch_model.bin": b"3", "modeling.py": b"4"}
    [folder] = find("someone/tiny")
    assert {file.name: file.read_bytes() for file in Path(folder).rglob("*.*")} == wanted


def test_a_download_that_lost_a_small_file_is_taken_up_again(find, mirror):
    mirror.files = {"config.json": b"{}", "vocab.txt": b"a", "model.safetensors": b"1", "tokenizer_config.json": 400}
    assert "did not finish" in find("someone/tiny")[0]
    mirror.files["tokenizer_config.json"] = b'{"do_lower_case": false}'
    [folder] = find("someone/tiny")
    assert {file.name: file.read_bytes() for file in Path(folder).rglob("*.*")} == mirror.files


def test_offline_an_interrupted_download_does_not_count_as_cached(find, cached, mirror):
    (cached / "model.safetensors").rename(cached / "model-1.safetensors")
    (cached / "model.safetensors.index.json").write_text(
        '{"weight_map": {"a": "model-1.safetensors", "b": "model-2.safetensors"}}'
    )
    for said in find("someone/tiny", "someone/other", HF_HUB_OFFLINE="1"):
        assert "not on this machine yet, and downloads are turned off (HF_HUB_OFFLINE)" in said
    assert mirror.asked == []


def test_no_network_is_told_apart_from_an_unknown_name(find):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        [said] = find("someone/tiny", port=deaf.getsockname()[1])
    assert "Hugging Face did not answer" in said


@pytest.mark.parametrize("name", ["/no/such/folder", "./missing", "~nobody-here/model", "two words", "a\0b"])
def test_a_missing_folder_is_not_looked_for_on_the_hub(name):
    with pytest.raises(ModelError, match="There is no model folder"):
        model_folder(name)


@pytest.mark.parametrize(
    ("file", "lack"),
    [("config.json", "config.json"), ("model.safetensors", "model.safetensors"), ("tokenizer.json", "tokenizer")],
)
def test_a_folder_is_refused_with_what_it_lacks(cached, file, lack):
    assert model_folder(str(cached)) == cached.resolve()
    (cached / file).rename(cached / "pytorch_model.bin")
    with pytest.raises(ModelError, match=f"it has no {lack}"):
        model_folder(str(cached))
