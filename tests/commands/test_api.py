"""The API on the real server."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest

from tests.site import Site

EXAMPLES = os.environ.get("DOUBLEREAD_TEST_API_EXAMPLES", "3")  # for each operation
DOCS = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
ROOT = """
from django.core.management import call_command
from apps.people.models import User
from doubleread.ops.upgrading import migrate
migrate()
User.objects.create_superuser("root")
call_command("token", "create", "root")
"""


def example(language):
    return re.search(rf"```{language}\n(.*?)```", DOCS, re.DOTALL)[1]


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("api") / "home")
    site.env |= {"DOUBLEREAD_API_REQUESTS_PER_MINUTE": "1000000", "HF_HUB_OFFLINE": "1"}
    token = site.python(ROOT).strip()
    # No other worker: the trainings that the fuzzer asks for would only load torch to fail.
    site.start("worker", "--queues", "files")
    site.up(command="web")
    site.env |= {"URL": site.url, "TOKEN": token, "no_proxy": "*"}
    yield site
    site.stop()


def run(served, folder, *command, **options):
    done = subprocess.run(command, env=served.env, cwd=folder, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def call(served, method, address, body=None):
    headers = {"Authorization": f"Bearer {served.env['TOKEN']}", "Content-Type": "application/json"}
    request = Request(f"{served.url}/api/v1/{address}", body and json.dumps(body).encode(), headers, method=method)
    with build_opener(ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def test_the_manuals_examples_run(served, tmp_path):
    if not shutil.which("curl"):
        pytest.skip("curl is not on the PATH")
    run(served, tmp_path, "sh", "-ec", example("sh"))
    assert "Nobody answered the phone,complaint" in (tmp_path / "finals.csv").read_text()
    printed = run(served, tmp_path, sys.executable, "-c", example("python"), input="praise\n")
    assert re.fullmatch(r"On time, and friendly: a praise\n\w+ complaint\n", printed)


def test_schemathesis_finds_no_server_error_and_no_reply_outside_the_schema(served, tmp_path):
    call(served, "POST", "projects/", {"slug": "names", "task": "spans", "labels": ["PER"]})
    call(served, "POST", "projects/", {"slug": "accounts", "task": "review"})
    call(served, "POST", "projects/names/items/", {"items": [{"text": f"Mira met Li, {n}"} for n in range(5)]})
    # With every role and with ids that exist, so that requests get past the door.
    me = call(served, "GET", "me/")["id"]
    call(served, "PUT", f"projects/names/members/{me}/", {"roles": ["manager", "annotator", "adjudicator"]})
    ids = {
        "item_id": call(served, "POST", "projects/names/next/")["id"],
        "change_id": call(served, "POST", "projects/names/gazetteer/entries/", {"text": "Li", "label": "PER"})["id"],
        "entry_id": call(served, "GET", "projects/names/gazetteer/entries/")["results"][0]["id"],
        "job_id": call(served, "GET", "projects/names/jobs/")["results"][0]["id"],
        "user_id": 0,
    }
    lines = ["[parameters]", 'slug = "names"', *(f"{name} = {value}" for name, value in ids.items())]
    lines += ["[[operations]]", 'include-path-regex = "/review/"', 'parameters = {slug = "accounts"}']
    (tmp_path / "schemathesis.toml").write_text("\n".join(lines))
    printed = run(
        served,
        tmp_path,
        *(Path(sys.executable).with_name("st"), "run", f"{served.url}/api/v1/schema/"),
        *("--header", f"Authorization: Bearer {served.env['TOKEN']}", "--seed", "1", "--max-examples", EXAMPLES),
        *("--phases", "fuzzing", "--checks", "not_a_server_error,response_schema_conformance,status_code_conformance"),
    )
    assert re.search(r"Tested: [5-9]\d", printed), printed
