"""What ends with a role."""

from apps.annotation.models import Lease
from apps.people.administrators import set_administrator
from apps.people.models import User
from apps.people.passwords import find_link, make_reset_link
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.people import find_invitation, invite, set_roles
from tests.apps.pages import Pages


def test_a_managers_links_end_with_the_role_and_do_not_come_back_with_it(cast):
    project, other = cast.project(), cast.project(slug="other")
    here, there = (invite(actor=cast.manager, project=each, roles=["manager"]) for each in (project, other))
    set_roles(actor=system_actor(), project=project, user=cast.manager, roles=["annotator"])
    assert cast.client(cast.manager).post(f"/join/{here}/").status_code == 404
    set_roles(actor=system_actor(), project=project, user=cast.manager, roles=["manager"])
    assert find_invitation(here) is None and find_invitation(there)


def test_an_administrators_links_end_where_they_are_no_manager(cast):
    root, _ = (User.objects.create(username=name, is_superuser=True) for name in ("root", "next"))
    project, other = cast.project(), cast.project(slug="other")
    Member.objects.create(project=other, user=root, role="manager")
    here, there = (invite(actor=root, project=each, roles=["manager"]) for each in (project, other))
    set_administrator(actor=root, user=root, is_administrator=False)
    assert find_invitation(here) is None and find_invitation(there)


def test_a_stored_link_of_someone_who_lost_the_role_earlier_does_not_work(cast):
    root, project = User.objects.create(username="root", is_superuser=True), cast.project()
    invitation, reset = (
        invite(actor=root, project=project, roles=["manager"]),
        make_reset_link(actor=root, user=cast.ann),
    )
    User.objects.filter(pk=root.pk).update(is_superuser=False)
    assert (find_invitation(invitation), find_link(reset)) == (None, None)


def test_an_item_in_hand_goes_to_others_with_the_role(cast):
    pages = Pages(cast, items=1, readings=1)
    assert pages.served("ann") and not pages.served("ben")
    pages.post("manager", "set-roles", cast.ann)
    assert not Lease.objects.filter(state="held").exists() and pages.served("ben")


def test_a_page_left_open_gives_no_role_back(cast):
    pages = Pages(cast, items=0)
    pages.post("manager", "set-roles", cast.judge, held="adjudicator", roles=["annotator"])
    stale = pages.post("manager", "set-roles", cast.judge, held="adjudicator", roles=["adjudicator", "manager"])
    assert (stale.status_code, "changed meanwhile, to annotator" in stale.text) == (409, True)
    assert list(Member.objects.filter(user=cast.judge).values_list("role", flat=True)) == ["annotator"]


def test_settings_from_a_page_left_open_undo_nobody_elses(cast):
    pages = Pages(cast, items=0)
    based_on = pages.get("manager", "settings").context["form"].based_on
    pages.set(readings=3)
    assert "“Readings per item” is now “3”" in pages.set(name="New", readings=2, based_on=based_on).text
    assert (pages.project.name, pages.project.readings) == ("study", 3)
