"""The package as a user installs it. Set DOUBLEREAD_TEST_FRESH to install its dependencies anew too, for minutes."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import Visitors, chromium
from tests.servers import wait_for

ROOT = Path(__file__).parents[1]
pytestmark = [pytest.mark.installed, pytest.mark.once]


def pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *map(str, arguments)], check=True)


def installed(source, folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    is_fresh = bool(os.environ.get("DOUBLEREAD_TEST_FRESH"))
    pip("--python", folder / "bin" / "python", "install", *([] if is_fresh else ["--no-deps"]), source)
    if not is_fresh:
        # A plain path, so the checkout's own editable install, which is a .pth file there, stays out.
        (next(folder.glob("lib/*/site-packages")) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_serves_styled_pages_and_prelabels(source, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if source == "wheel":
        pip("wheel", "--no-deps", ROOT)
    programs = installed(next(tmp_path.glob("*.whl"), f"git+{ROOT.as_uri()}"), tmp_path / "environment")
    site.command = [programs / "doubleread"]
    site.env.pop("PYTHONPATH", None)
    assert str(tmp_path) in site.run("shell", "--no-imports", "-c", "import apps; print(apps.__file__)").stdout
    site.up("--demo")
    with chromium() as browser:
        visitors = Visitors(browser, site)
        manager = visitors.signed_in("demo-manager")
        expect(manager.locator(".top")).to_have_css("border-bottom-width", "1px")
        manager.goto("/p/demo-address/taggers/")
        expect(manager.locator("[data-job=done]").first).to_be_visible(timeout=600_000)
        visitors.leave()
    assert wait_for(
        lambda: [row for row in site.exported("demo-address") if "final" not in row and "prediction" in row],
        "pre-labels",
    )
