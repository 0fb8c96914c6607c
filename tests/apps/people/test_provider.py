import time

import pytest
from allauth.socialaccount.models import SocialAccount
from django.test import Client
from django.utils import timezone

from apps.people.models import User
from apps.people.removal.services import remove_person
from apps.projects.access import roles_of, system_actor
from apps.projects.models import Invitation
from apps.projects.services.people import invite, invite_first_administrator
from tests.apps.people.provider import CLIENT_ID, CLIENT_SECRET, Provider, new_key
from tests.apps.people.visits import PASSWORD, app_code, turn_on, who

CONNECT = {"action": "provider", "current": PASSWORD}


@pytest.fixture
def provider(settings, cast, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    provider = Provider()
    provider.claims = {"sub": "1", "preferred_username": "Dee Rao"}
    settings.PUBLIC_URL, settings.OIDC_ISSUER, settings.OIDC_NAME = "http://testserver", provider.issuer, "Campus"
    settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = CLIENT_ID, CLIENT_SECRET
    yield provider
    provider.stop()


@pytest.fixture
def known(provider, ann):
    SocialAccount.objects.create(user=ann, provider=provider.issuer, uid="1")


def way_back(provider, browser, at="/sign-in/oidc/", **data):
    return provider.authorize(browser.post(at, data).context["url"])


def through(provider, browser=None, **data):
    """Who is then signed in, and the page that they land on."""
    browser = browser or Client()
    reply = browser.get(way_back(provider, browser, **data), follow=True)
    return who(browser), reply


def invitation(cast, slug="study"):
    project = cast.project(slug=slug)
    return project, invite(actor=cast.manager, project=project, roles=["annotator"])


def test_an_invitation_makes_a_login_that_the_subject_finds_again_under_any_name(cast, provider):
    project, token = invitation(cast)
    assert "Continue with Campus" in Client().get(f"/join/{token}/").text
    assert through(provider, invitation=token)[0] == "Dee-Rao" and not Invitation.objects.exists()
    dee = User.objects.get(username="Dee-Rao")
    assert roles_of(dee, project) == {"annotator"} and not dee.has_usable_password() and not dee.is_superuser
    provider.claims["preferred_username"] = "manager"
    name, reply = through(provider, next="/account/")
    assert name == "Dee-Rao" and "since you sign in through Campus" in reply.text
    other, token = invitation(cast, "other")
    assert through(provider, invitation=token)[0] == "Dee-Rao" and roles_of(dee, other) == {"annotator"}


def test_a_name_or_an_address_finds_no_login_and_a_newcomer_needs_an_invitation(cast, provider, ann):
    provider.claims |= {"preferred_username": "ANN", "email": ann.email, "email_verified": True}
    people = User.objects.count()
    name, reply = through(provider)
    assert name is None and "Open your invitation link" in reply.text and User.objects.count() == people
    assert through(provider, invitation=invitation(cast)[1])[0] == "ANN-2"


def test_the_same_subject_at_another_issuer_is_someone_else(provider, ann):
    SocialAccount.objects.create(user=ann, provider="https://former.example.org", uid="1")
    assert through(provider)[0] is None


def test_an_invitation_that_expires_on_the_way_makes_no_login(cast, provider):
    browser = Client()
    back = way_back(provider, browser, invitation=invitation(cast)[1])
    Invitation.objects.update(expires_at=timezone.now())
    assert "has expired" in browser.get(back, follow=True).text and not SocialAccount.objects.exists()


def test_the_first_administrator_does_not_come_this_way(provider):
    assert Client().post("/sign-in/oidc/", {"invitation": invite_first_administrator()}).status_code == 302


def test_someone_with_a_password_connects_and_disconnects(cast, provider, ann, root):
    browser = cast.client(ann)
    assert "Refresh" not in browser.post("/account/", CONNECT | {"current": "wrong"})
    through(provider, browser, at="/account/", **CONNECT)
    assert "connected to a login already" in through(provider, cast.client(root), at="/account/", **CONNECT)[1].text
    assert through(provider)[0] == "ann"
    browser.post("/account/", CONNECT)
    assert through(provider)[0] is None


@pytest.mark.parametrize(
    "wrong",
    [
        {"iss": "https://other.example.org"},
        {"aud": "another client"},
        {"nonce": "of another sign-in"},
        {"exp": 1},
        {"sub": ""},
        "no ID token",
        {"sub": 1},
        "no JWT",
        "another key",
        "no signature",
    ],
    ids=str,
)
def test_a_token_that_does_not_check_out_signs_nobody_in(provider, known, wrong):
    assert through(provider)[0] == "ann"
    if wrong == "no ID token":
        provider.reply = {"userinfo": {"iss": provider.issuer, "sub": "1"}}
    elif wrong == "no JWT":
        provider.reply = {"id_token": "?"}
    elif wrong == "another key":
        provider.signing_key = new_key()
    elif wrong == "no signature":
        provider.signing_key, provider.algorithm = None, "none"
    else:
        provider.claims |= wrong
    name, reply = through(provider)
    assert name is None and "could not be verified" in reply.text


def test_a_provider_may_leave_its_only_key_unnamed_and_its_clock_may_be_a_little_ahead(provider, known):
    provider.header = None
    provider.claims |= dict.fromkeys(["iat", "nbf"], int(time.time()) + 60)
    assert through(provider)[0] == "ann"


def test_the_way_back_works_once_and_only_in_the_browser_that_began(provider, known):
    browser, other = Client(), Client()
    back = way_back(provider, browser, next="//other.example/")
    assert "not begun in this browser" in other.get(back, follow=True).text and who(other) is None
    assert browser.get(back)["Location"] == "/"
    assert "not begun in this browser" in browser.get(back, follow=True).text


def test_a_provider_that_declines_or_is_away_is_no_server_error(provider, known):
    browser = Client()
    back = way_back(provider, browser)
    assert "did not sign you in" in browser.get(f"{back}&error=access_denied", follow=True).text
    back = way_back(provider, browser)
    provider.stop()
    assert "could not be reached" in browser.get(back, follow=True).text and who(browser) is None


def test_someone_removed_does_not_get_back_in(provider, known, ann):
    remove_person(actor=system_actor(), user=ann)
    assert through(provider)[0] is None and not SocialAccount.objects.exists()


def test_the_provider_does_not_stand_in_for_a_second_factor(cast, provider):
    browser = Client()
    through(provider, browser, invitation=invitation(cast)[1])
    secret, _ = turn_on(browser)
    other = Client()
    assert through(provider, other, next="/account/")[0] is None
    assert other.post("/sign-in/code/", {"code": app_code(secret)})["Location"] == "/account/"
    assert who(other) == who(browser) == "Dee-Rao"


def test_subjects_that_differ_only_in_their_last_character_are_different_people(cast, provider):
    provider.claims["sub"] = "x" * 255
    assert through(provider, invitation=invitation(cast)[1])[0] == through(provider)[0] == "Dee-Rao"
    provider.claims["sub"] = "x" * 254 + "y"
    assert through(provider)[0] is None
