"""The set-up that docs/operators.md describes, as real processes."""

import os
import re
import runpy
import shutil
import subprocess
import sys
from http.client import HTTPConnection
from pathlib import Path

import pytest
import requests
from django.core.exceptions import ImproperlyConfigured

from doubleread import https_settings, sign_in_settings
from tests.servers import free_port, wait_for
from tests.site import Site

pytestmark = pytest.mark.once
PASSWORD = "seven green herons"


@pytest.fixture(scope="module")
def secured(tmp_path_factory):
    address = f"https://127.0.0.1:{free_port()}"
    site = Site(tmp_path_factory.mktemp("https") / "home", DOUBLEREAD_URL=address)
    port = free_port()
    site.behind = f"http://127.0.0.1:{port}"
    yield site.up(port=port, command="web")
    site.stop()


def browser(verify=True):
    session = requests.Session()
    session.trust_env, session.verify = False, verify
    return session


def test_the_deployment_check_is_clean(secured):
    assert "no issues" in secured.run("check", "--deploy", "--fail-level", "WARNING").stdout


def test_plain_http_is_redirected_except_for_the_health_check(secured):
    assert browser().get(f"{secured.behind}/healthz", allow_redirects=False).text == "ok"
    assert browser().get(f"{secured.behind}/p/", allow_redirects=False).headers["Location"] == f"{secured.url}/p/"
    assert secured.setup_link.startswith(f"{secured.url}/join/")


def test_the_proxy_is_believed_about_the_scheme_and_the_last_address(secured):
    def guess(forwarded_for):
        token = "a" * 32
        headers = {"X-Forwarded-Proto": "https", "X-Forwarded-For": forwarded_for, "Origin": secured.url}
        data = {"username": "someone", "password": "wrong", "csrfmiddlewaretoken": token}
        return browser().post(f"{secured.behind}/sign-in/", data, headers=headers, cookies={"csrftoken": token})

    assert [guess(f"10.0.0.{number}, 192.0.2.1").status_code for number in range(6)] == [200] * 5 + [429]
    reply = guess("192.0.2.2")
    assert reply.status_code == 200 and "max-age=31536000" in reply.headers["Strict-Transport-Security"]


@pytest.mark.skipif(sys.platform != "linux", reason="needs a second loopback address")
def test_nobody_else_is_believed(secured):
    stranger = HTTPConnection(secured.behind.removeprefix("http://"), source_address=("127.0.0.2", 0))
    stranger.request("GET", "/sign-in/", headers={"X-Forwarded-Proto": "https"})
    assert stranger.getresponse().status == 301
    stranger.close()


def test_the_documented_nginx_serves_a_sign_up(secured, tmp_path):
    nginx = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    if not nginx or not shutil.which("openssl"):
        pytest.skip("nginx or openssl is not installed")
    certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout privkey.pem -out fullchain.pem"
    subject = "-subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *certificate.split(), *subject.split()], cwd=tmp_path, check=True, capture_output=True)
    servers = re.search(r"```nginx\n(.*?)```", (Path(__file__).parents[2] / "docs/operators.md").read_text(), re.S)[1]
    for documented, here in {
        "listen 80;": f"listen 127.0.0.1:{free_port()};",
        "listen 443": f"listen {secured.url.removeprefix('https://')}",
        "http://127.0.0.1:8000": secured.behind,
        "/etc/ssl/doubleread": str(tmp_path),
    }.items():
        assert documented in servers
        servers = servers.replace(documented, here)
    spools = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    frame = "daemon off; master_process off; pid pid; events {}"
    (tmp_path / "nginx.conf").write_text(f"{frame} http {{ access_log off; {spools} {servers} }}")
    proxy = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])
    try:
        wait_for(lambda: (tmp_path / "pid").exists() or proxy.poll() is not None, "nginx")
        visitor = browser(str(tmp_path / "fullchain.pem"))
        visitor.get(secured.setup_link)
        form = {"username": "root", "password1": PASSWORD, "password2": PASSWORD}
        form["csrfmiddlewaretoken"] = visitor.cookies["csrftoken"]
        reply = visitor.post(secured.setup_link, form, headers={"Origin": secured.url})
        assert reply.url == f"{secured.url}/" and "No projects yet" in reply.text
        assert len(visitor.cookies) == 3 and all(cookie.secure for cookie in visitor.cookies)
    finally:
        proxy.terminate()
        proxy.wait()


@pytest.fixture
def settings_from(monkeypatch):
    def read(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(f"DOUBLEREAD_{name}", value)
        https = runpy.run_path(https_settings.__file__)
        monkeypatch.setattr(https_settings, "PUBLIC_URL", https["PUBLIC_URL"])
        return https | runpy.run_path(sign_in_settings.__file__)

    return read


def test_without_an_address_no_proxy_is_believed_and_nothing_is_redirected(settings_from):
    read = settings_from(URL="")
    assert not any(read[name] for name in ("TRUSTED_PROXY", "SECURE_SSL_REDIRECT", "SENDS_MAIL", "OIDC_NAME"))


def test_addresses_are_read_as_people_write_them(settings_from):
    read = settings_from(
        URL="https://Read.Example.org:443/", MAIL_URL="smtps://me%40example.org:p%2Fw@mail.example.org"
    )
    names = ("PUBLIC_URL", "EMAIL_HOST_USER", "EMAIL_HOST_PASSWORD", "EMAIL_PORT", "EMAIL_USE_SSL")
    assert [read[name] for name in names] == ["https://read.example.org", "me@example.org", "p/w", 465, True]


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({"URL": "read.example.org"}, "must look like"),
        ({"URL": "https://example.org/read"}, "no path"),
        ({"URL": "https://example.org:port"}, "must look like"),
        ({"PROXY": "nginx"}, "IP address"),
        ({"URL": "", "MAIL_URL": "smtp://mail.example.org"}, "needs DOUBLEREAD_URL"),
        ({"MAIL_URL": "imap://me:hunter2@mail.example.org"}, "must look like"),
        ({"OIDC_ISSUER": "http://login.example.org"}, "https://"),
        ({"OIDC_ISSUER": "https://login.example.org"}, "CLIENT_ID"),
    ],
)
def test_a_wrong_setting_says_what_to_write(settings_from, variables, said):
    with pytest.raises(ImproperlyConfigured, match=said) as refusal:
        settings_from(**{"URL": "https://read.example.org"} | variables)
    assert "hunter2" not in str(refusal.value)
