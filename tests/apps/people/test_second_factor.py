import pytest
from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.core.management import call_command
from django.test import Client
from django.urls import reverse

from apps.audit.models import Event
from apps.core.errors import Refused
from apps.people import second_factor
from apps.people.passwords import make_reset_link
from apps.people.removal.services import remove_person
from apps.people.tokens.services import create_token
from apps.projects.models import Member
from apps.projects.services.people import set_second_factor_required
from tests.apps.people.visits import NEW, PASSWORD, app_code, sign_in, turn_on, who

PAGE = "/account/second-factor/"


@pytest.fixture
def factor(cast, ann):
    return turn_on(cast.client(ann))


def with_code(code):
    """Who is signed in after the right password and this code."""
    client = Client()
    assert sign_in("ann", client=client)["Location"] == "/sign-in/code/" and who(client) is None
    client.post("/sign-in/code/", {"code": code})
    return who(client)


def signed_in(cast, user):
    user.refresh_from_db()
    return cast.client(user)


def last_event():
    return Event.objects.values_list("actor__username", "action", "data").latest("pk")


def test_turning_it_on_takes_the_password_and_a_code_and_ends_other_sessions(cast, ann):
    here, elsewhere = cast.client(ann), cast.client(ann)
    secret = here.get(PAGE).context["code"].secret
    for current, code in (("wrong", app_code(secret)), (PASSWORD, app_code(secret, 5))):
        reply = here.post(PAGE, {"action": "turn-on", "current": current, "code": code})
        assert secret in reply.text and not second_factor.has_second_factor(ann)
    _, codes = turn_on(here)
    assert (who(here), who(elsewhere), len(codes)) == ("ann", None, 10)
    assert last_event() == ("ann", "second_factor.turned_on", {})
    assert codes[0] not in here.get(PAGE).text


def test_the_key_that_was_scanned_outlives_a_reload_but_not_its_use(cast, ann):
    client = cast.client(ann)
    scanned = client.get(PAGE).context["code"].secret
    assert turn_on(client)[0] == scanned
    client.post(PAGE, {"action": "turn-off", "code": app_code(scanned)})
    assert client.get(PAGE).context["code"].secret != scanned


def test_a_code_from_the_app_or_a_recovery_code_signs_in_once(factor):
    secret, recovery = factor
    for code in (app_code(secret), recovery[0]):
        assert [with_code(code), with_code(code)] == ["ann", None]


def test_a_code_without_the_password_signs_nobody_in(factor):
    client = Client()
    assert "Sign in again" in client.post("/sign-in/code/", {"code": factor[1][0]}, follow=True).text
    assert who(client) is None


def test_after_five_wrong_codes_the_right_one_waits(factor):
    assert [with_code("1") for _ in range(5)] + [with_code(factor[1][0])] == [None] * 6


def test_a_reset_link_does_not_skip_it(cast, ann, root, factor):
    client = signed_in(cast, ann)
    reply = client.post(f"/reset/{make_reset_link(actor=root, user=ann)}/", {"new": NEW, "again": NEW})
    assert reply["Location"] == "/sign-in/code/" and who(client) is None
    client.post("/sign-in/code/", {"code": factor[1][0]})
    assert who(client) == "ann"


def test_new_recovery_codes_replace_the_old(cast, ann, factor):
    old = factor[1]
    new = signed_in(cast, ann).post(PAGE, {"action": "renew", "code": old[0]}).context["codes"]
    assert [with_code(old[1]), with_code(new[1])] == [None, "ann"]


def test_turning_it_off_takes_a_code(cast, ann, factor):
    client = signed_in(cast, ann)
    assert "Incorrect code" in client.post(PAGE, {"action": "turn-off", "code": "1"}).text
    client.post(PAGE, {"action": "turn-off", "code": app_code(factor[0])})
    assert sign_in("ann")["Location"] == "/" and not Authenticator.objects.exists()
    assert last_event() == ("ann", "second_factor.turned_off", {})


def test_an_administrator_clears_someone_elses_but_not_their_own(cast, ann, root, factor):
    client = cast.client(root)
    turn_on(client)
    for person in (root, ann):
        client.post(f"/people/{person.pk}/second-factor/")
    assert list(second_factor.users_with_second_factor()) == [root] and sign_in("ann")["Location"] == "/"
    assert last_event() == ("root", "second_factor.cleared", {"user": ann.pk})


def test_the_command_clears_it(ann, factor):
    call_command("person", "clear-second-factor", "ann")
    assert sign_in("ann")["Location"] == "/"
    assert last_event() == ("(command line)", "second_factor.cleared", {"user": ann.pk})


def test_removal_deletes_it_and_the_address(ann, root, factor):
    remove_person(actor=root, user=ann)
    assert not Authenticator.objects.exists() and not EmailAddress.objects.exists()


def test_a_project_that_requires_it_keeps_out_a_moderator_until_they_have_one(cast, ann):
    project = cast.project("review", (), slug="accounts")
    Member.objects.create(project=project, user=ann, role="moderator")
    browser, manager = cast.client(ann), cast.client(cast.manager)
    script = Client(headers={"Authorization": f"Bearer {create_token(actor=ann, owner=ann, name='script')}"})

    queue = reverse("review-queue", args=["accounts"])

    def statuses():
        pages = [browser.get(queue, headers=headers) for headers in ({}, {"HX-Request": "true"})]
        return [reply.status_code for reply in (*pages, script.get("/api/v1/projects/accounts/"))]

    assert statuses() == [200, 200, 200]
    page = manager.post("/p/accounts/people/second-factor/", {"required": "yes"}, follow=True)
    assert list(page.context["without_second_factor"]) == [ann]
    assert statuses() == [302, 403, 403]
    assert browser.get(queue)["Location"] == reverse("second-factor", query={"next": queue})
    assert "requires a second factor" in script.get("/api/v1/projects/accounts/").json()["error"]["message"]
    secret, _ = turn_on(browser)
    assert statuses() == [200, 200, 200]
    browser.post(PAGE, {"action": "turn-off", "code": app_code(secret)})
    assert statuses() == [302, 403, 403]
    assert "required a second factor of moderators" in manager.get("/p/accounts/audit/").text


def test_the_api_changes_the_setting(cast):
    project = cast.project("review", (), slug="accounts")
    token = create_token(actor=cast.manager, owner=cast.manager, name="script")
    script = Client(headers={"Authorization": f"Bearer {token}"})
    for wanted in (True, False):
        reply = script.patch("/api/v1/projects/accounts/", {"requires_second_factor": wanted}, "application/json")
        project.refresh_from_db()
        assert reply.json()["requires_second_factor"] is project.requires_second_factor is wanted


def test_a_project_without_moderators_cannot_require_it(cast):
    with pytest.raises(Refused, match="only of moderators"):
        set_second_factor_required(actor=cast.manager, project=cast.project(), is_required=True)
