"""Through a real home: what a pull must never write anywhere."""

import zipfile

import pytest

from tests.mastodon_server import REPORTER, TOKEN
from tests.site import Site

pytestmark = pytest.mark.once
COMMANDS = """
import contextlib, logging
from django.core.management import CommandError, call_command
logging.getLogger().setLevel(logging.DEBUG)
call_command("project", "create", "desk", "--task", "review")
with contextlib.suppress(CommandError):
    call_command("review", "pull", "desk")
call_command("review", "pull", "desk")
call_command("backup", "-o", {backup!r})
"""


def test_no_reporter_private_post_or_token_is_in_the_database_the_log_or_a_backup(server, tmp_path):
    name = REPORTER["username"]
    parent = server.post(name, "Words that were answered.")
    posts = [server.post("kit", "Public words.", reply_to=parent), server.post("kit", "Whispered", visibility="direct")]
    report = server.report("kit", posts, comment=f"Please look. {name}@social.example.org, {REPORTER['ip']}")
    report["field_of_a_later_version"] = report["assigned_account"] = report["account"]
    server.answer(401, {}, {"error": f"Bearer {TOKEN} is invalid"})
    site, backup = Site(tmp_path / "home", **server.environment), tmp_path / "backup.zip"
    done = site.run("shell", "--no-imports", "-c", COMMANDS.format(backup=str(backup)))
    with zipfile.ZipFile(backup) as archive:
        backed_up = b"".join(map(archive.read, archive.namelist()))
    on_disk = b"".join(path.read_bytes() for path in site.home.rglob("*") if path.is_file())
    for held in (on_disk, backed_up):  # the job that failed is in both
        assert all(each in held for each in (b"Public words.", b"Words that were answered.", b"refused the token"))
    target, reporter = report["target_account"], report["account"]
    secrets = [TOKEN, *REPORTER.values(), target["email"], target["ip"], "Whispered", reporter["id"]]
    everything = on_disk + backed_up + (done.stdout + done.stderr).encode()
    assert [secret for secret in secrets if secret.encode() in everything] == []
