import pytest
from django.test import Client

from doubleread.policy import content_security_policy


@pytest.mark.parametrize("path", ["/sign-in/", "/", "/nowhere/", "/healthz", "/api/v1/me/", "/static/logo.svg"])
def test_every_response_forbids_what_is_inline_or_remote(db, path):
    reply = Client().get(path)
    policy = dict(each.split(" ", 1) for each in reply["Content-Security-Policy"].split("; "))
    assert policy["default-src"] == policy["frame-ancestors"] == policy["base-uri"] == "'none'"
    assert set(policy.values()) == {"'none'", "'self'"}
    assert ("private" in reply["Cache-Control"]) != path.startswith("/static/")


@pytest.mark.parametrize(
    ("issuer", "allowed"),
    [("", []), ("https://id.example.org/a", ["https:"]), ("http://127.0.0.1:9/a", ["https:", "http://127.0.0.1:9"])],
)
def test_a_form_may_lead_elsewhere_only_where_there_is_a_provider(issuer, allowed):
    policy = content_security_policy({"DOUBLEREAD_OIDC_ISSUER": issuer, "DOUBLEREAD_OIDC_CLIENT_ID": "doubleread"})
    assert policy["DIRECTIVES"]["form-action"] == ["'self'", *allowed]
