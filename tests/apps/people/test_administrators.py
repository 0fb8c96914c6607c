from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from apps.people.models import ResetLink, User
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.names import users_named


def make(client, user, answer):
    return client.post(f"/people/{user.pk}/administrator/", {"administrator": answer}, follow=True).text


def administrators():
    return set(User.objects.filter(is_superuser=True).values_list("username", flat=True))


def test_the_last_administrator_can_step_down_only_once_there_is_another(cast, root):
    client = cast.client(root)
    assert "last administrator" in make(client, root, "no") and administrators() == {"root"}
    make(client, cast.ann, "yes"), make(client, root, "no")
    assert administrators() == {"ann"} and client.get("/people/").status_code == 403


def test_a_former_administrators_reset_links_stop_working(cast, root):
    make(cast.client(root), cast.ann, "yes")
    link = cast.client(cast.ann).post(f"/people/{root.pk}/reset-link/").context["link"]
    make(cast.client(root), cast.ann, "no")
    assert Client().get(link).status_code == 404


def test_who_cannot_sign_in_gets_neither_a_link_nor_the_rank(cast, root):
    client = cast.client(root)
    for user in (User.objects.get(pk=users_named(["in a file"])["in a file"]), system_actor()):
        make(client, user, "yes"), client.post(f"/people/{user.pk}/reset-link/")
    assert administrators() == {"root"} and not ResetLink.objects.exists()


def test_the_list_can_be_searched_and_costs_the_same_for_few_people_and_many(cast, ann, root):
    project, client = cast.project(), cast.client(root)
    with CaptureQueriesContext(connection) as few:
        assert "study</bdi>: adjudicator" in client.get("/people/").text
    cost = len(few)
    crowd = User.objects.bulk_create(User(username=f"crowd{number}") for number in range(60))
    Member.objects.bulk_create(Member(project=project, user=user, role="annotator") for user in crowd)
    with CaptureQueriesContext(connection) as many:
        assert "?q=crowd&amp;page=2" in client.get("/people/?q=crowd").text
    assert len(many) == cost
    assert [person for person, _ in client.get("/people/?q=@EXAMPLE").context["rows"]] == [ann]
