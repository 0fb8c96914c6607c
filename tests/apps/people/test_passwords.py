import re

import pytest
from allauth.account.models import EmailAddress
from django.test import Client
from django.utils import timezone

from apps.audit.models import Event
from apps.people import mailing
from apps.people.models import ResetLink, User
from apps.people.tokens.services import create_token, owner_of
from tests.apps.people.visits import NEW, PASSWORD, sign_in, who
from tests.servers import free_port

CHOSEN = {"new": NEW, "again": NEW}


@pytest.fixture
def link_for(cast, root):
    return lambda user: cast.client(root).post(f"/people/{user.pk}/reset-link/").context["link"]


@pytest.fixture
def ask(settings, transactional_db):
    settings.SENDS_MAIL, settings.PUBLIC_URL, settings.ALLOWED_HOSTS = True, "https://read.example.org", ["*"]

    def ask(email, **headers):
        reply = Client().post("/sign-in/forgotten/", {"email": email}, headers=headers, follow=True)
        mailing.SENDER.submit(lambda: None).result()
        return re.sub(r'value="\w{64}"', "", reply.text)

    return ask


def test_changing_a_password_ends_the_other_sessions_and_the_reset_links(cast, ann, link_for):
    here, elsewhere, link = cast.client(ann), cast.client(ann), link_for(ann)
    here.post("/account/", {"action": "password", "current": PASSWORD, **CHOSEN})
    assert (who(here), who(elsewhere), Client().get(link).status_code) == ("ann", None, 404)
    assert [sign_in("ann", password).status_code for password in (PASSWORD, NEW)] == [200, 302]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"current": "wrong"}, "not your password"),
        ({"again": "other"}, "differ"),
        ({"new": "password", "again": "password"}, "too common"),
        ({"action": "email", "email": "new@example.org", "current": "wrong"}, "not your password"),
        ({"action": "email", "email": "a@example.org\nBcc: b@example.org"}, "valid email"),
    ],
)
def test_a_refused_change_says_why_and_changes_nothing(cast, ann, change, said):
    assert (
        said in cast.client(ann).post("/account/", {"action": "password", "current": PASSWORD} | CHOSEN | change).text
    )
    assert User.objects.filter(email=ann.email, password=ann.password).exists()


def test_an_address_can_be_changed_and_removed_and_stays_out_of_the_audit_log(cast, ann):
    for email in ("new@example.org", ""):
        cast.client(ann).post("/account/", {"action": "email", "email": email, "current": PASSWORD})
        assert User.objects.get(pk=ann.pk).email == email
    assert list(Event.objects.values_list("action", "data")) == [("email.changed", {})] * 2


def test_an_administrators_link_works_once_and_lifts_a_wait(cast, ann, link_for):
    elsewhere, browser, link = cast.client(ann), Client(), link_for(ann)
    for _ in range(5):
        sign_in("ann", "wrong")
    assert [browser.get(link).status_code, browser.post(link, {"new": "1", "again": "1"}).status_code] == [200, 200]
    assert link.split("/")[-2] not in str(ResetLink.objects.values())
    assert [browser.post(link, CHOSEN).status_code for _ in range(2)] == [302, 404]
    assert (who(browser), who(elsewhere), sign_in("ann", NEW).status_code) == ("ann", None, 302)


def test_a_link_ends_with_a_newer_one_and_with_time(ann, link_for):
    old, new = link_for(ann), link_for(ann)
    assert [Client().get(link).status_code for link in (old, new)] == [404, 200]
    ResetLink.objects.update(expires_at=timezone.now())
    assert Client().post(new, CHOSEN).status_code == 404


def test_without_mail_the_page_says_whom_to_ask(ann, mailoutbox):
    assert "Ask an administrator" in Client().post("/sign-in/forgotten/", {"email": ann.email}).text
    assert not mailoutbox and not ResetLink.objects.exists()


def test_mail_leads_to_the_configured_address_and_the_page_is_the_same_for_any_recipient(ask, ann, mailoutbox):
    EmailAddress.objects.create(user=User.objects.create_user("oidc-only"), email="sso@example.org", verified=True)
    pages = {ask(email, host="other.example") for email in ("ANN@example.org", "no@example.org", "sso@example.org")}
    [page], [mail] = pages, mailoutbox
    assert "on its way" in page and mail.to == ["ann@example.org"]
    Client().post(re.search(r"https://read\.example\.org(/reset/\S+)", mail.body)[1], CHOSEN)
    assert sign_in("ann", NEW).status_code == 302


def test_nobody_can_be_flooded_with_mail_and_the_refusal_gives_nothing_away(ask, ann, mailoutbox):
    for email in (ann.email, "no@example.org"):
        assert ["Too many tries" in ask(email) for _ in range(4)] == [False, False, False, True]
    assert len(mailoutbox) == 3


def test_a_mail_server_that_is_away_is_logged_without_the_address_or_the_link(ask, ann, settings, caplog):
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = "127.0.0.1", free_port()
    assert "on its way" in ask(ann.email)
    assert "DOUBLEREAD_MAIL_URL" in caplog.text and ann.email not in caplog.text and "/reset/" not in caplog.text


def test_a_reset_by_link_ends_the_persons_api_tokens(cast, ann, link_for):
    own, other = (create_token(actor=each, owner=each, name="script") for each in (ann, cast.ben))
    Client().post(link_for(ann), CHOSEN)
    assert (owner_of(own), owner_of(other)) == (None, cast.ben)


def test_an_address_gets_reset_links_only_once_its_login_has_confirmed_it(ask, cast, ann, mailoutbox):
    def save(email):
        cast.client(ann).post("/account/", {"action": "email", "email": email, "current": PASSWORD})
        mailing.SENDER.submit(lambda: None).result()
        return re.search(r"/account/email/\S+", mailoutbox.pop().body)[0]

    mistyped = save("anne@example.org")
    for stranger in (Client(), cast.client(cast.ben)):
        stranger.get(mistyped)
    ask("anne@example.org")
    right = save("ann@example.com")
    assert "another login or address" in cast.client(ann).get(mistyped, follow=True).text
    ask("ann@example.com")
    assert not mailoutbox
    assert "is confirmed" in cast.client(ann).get(right, follow=True).text
    ask("ann@example.com")
    assert "/reset/" in mailoutbox[0].body
