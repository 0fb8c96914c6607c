from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from apps.people.models import User
from apps.projects.access import roles_of, system_actor
from apps.projects.models import Invitation
from apps.projects.services.people import invite_first_administrator
from tests.apps.pages import Pages, counted


def sign_up(link, username, client=None, password="seven green herons"):
    return (client or Client()).post(link, {"username": username, "password1": password, "password2": password})


@pytest.fixture
def pages(cast):
    return Pages(cast, items=1)


@pytest.fixture
def link(pages):
    return pages.post("manager", "people", roles=["annotator", "adjudicator"]).context["link"]


def test_a_link_makes_one_login_with_its_roles(pages, link):
    assert [sign_up(link, name).status_code for name in ("dee", "eve")] == [302, 404]
    dee = User.objects.get(username="dee")
    assert roles_of(dee, pages.project) == {"annotator", "adjudicator"} and not dee.is_superuser
    assert Client().login(username="dee", password="seven green herons")


def test_looking_at_a_link_or_a_refused_sign_up_does_not_spend_it(link):
    for reply in (Client().get(link), sign_up(link, "ANN"), sign_up(link, "dee", password="password")):
        assert reply.status_code == 200
    assert Invitation.objects.count() == 1


def test_someone_signed_in_joins_as_themselves(cast, pages, link):
    cast.client(cast.outsider).post(link)
    assert roles_of(cast.outsider, pages.project) == {"annotator", "adjudicator"}


def test_an_expired_link_makes_no_login(link):
    Invitation.objects.update(expires_at=timezone.now())
    assert sign_up(link, "dee").status_code == 404


@pytest.mark.parametrize(("chosen", "days"), [({}, 14), ({"days": 1}, 1), ({"days": 90}, 90)])
def test_a_link_lasts_as_long_as_the_manager_chose_and_both_sides_see_that(pages, chosen, days):
    before = timezone.now()
    reply = pages.post("manager", "people", roles=["annotator"], **chosen)
    expires_at = Invitation.objects.get().expires_at
    assert before <= expires_at - timedelta(days=days) <= timezone.now()
    assert f"for {days} day" in reply.text and f"until {expires_at.day} {expires_at:%b, %H:%M}" in reply.text
    assert f"until {expires_at.day} {expires_at:%b %Y}" in Client().get(reply.context["link"]).text


def test_a_link_that_nobody_else_could_open_says_so(cast, pages, settings):
    settings.ALLOWED_HOSTS = ["127.0.0.1", "labels.example"]
    for host in settings.ALLOWED_HOSTS:
        reply = cast.client(cast.manager).post("/p/study/people/", {"roles": "annotator"}, headers={"Host": host})
        assert ("only on this machine" in reply.text) == (host == "127.0.0.1")


def test_no_link_lasts_for_ever(pages):
    assert pages.post("manager", "people", roles=["annotator"], days=9999).context["link"] is None


def test_an_expired_link_is_shown_as_such_until_it_is_cleared(pages, link):
    Invitation.objects.update(expires_at=timezone.now())
    assert "expired on" in pages.get("manager", "people").text
    pages.post("manager", "withdraw-invitation", Invitation.objects.get())
    assert "expired on" not in pages.get("manager", "people").text


def test_a_withdrawn_link_makes_no_login(pages, link):
    pages.post("manager", "withdraw-invitation", Invitation.objects.get())
    assert sign_up(link, "dee").status_code == 404


def test_only_the_latest_link_makes_the_first_administrator_and_as_a_new_login(cast):
    old, new = (f"/join/{invite_first_administrator()}/" for _ in range(2))
    assert sign_up(old, "early").status_code == 404
    sign_up(new, "root", cast.client(cast.ann))
    assert User.objects.get(is_superuser=True).username == "root"
    assert invite_first_administrator() is None


def test_the_last_manager_cannot_step_down(cast, pages):
    assert pages.post("manager", "set-roles", cast.manager, roles=["annotator"]).status_code == 409
    assert roles_of(cast.manager, pages.project) == {"manager"}


def test_someone_with_no_role_leaves_and_their_annotations_stay(cast, pages):
    item = pages.answer("ann", "yes")
    pages.post("manager", "set-roles", cast.ann)
    assert pages.get("ann", "label").status_code == 404
    assert list(counted(item)) == ["ann"]


def test_an_administrator_can_take_a_role_but_cannot_be_given_one_from_outside(cast, pages):
    cast.root = User.objects.create(username="root", is_superuser=True)
    for user in (cast.root, system_actor()):
        assert pages.post("manager", "set-roles", user, roles=["annotator"]).status_code == 404
    pages.post("root", "set-roles", cast.root, roles=["annotator"])
    assert pages.served("root") == pages.items[0]


def test_a_save_after_signing_out_fails_visibly_and_is_not_redirected(pages):
    assert Client().post("/p/study/label/1/answer/", headers={"HX-Request": "true"}).status_code == 401
