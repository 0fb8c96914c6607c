import pytest
from django.test import Client


@pytest.mark.parametrize("path", ["/sign-in/", "/", "/nowhere/", "/healthz", "/api/v1/me/", "/static/logo.svg"])
def test_every_response_forbids_what_is_inline_or_remote(db, path):
    reply = Client().get(path)
    policy = dict(each.split(" ", 1) for each in reply["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert ("private" in reply["Cache-Control"]) != path.startswith("/static/")
