"""An invitation claims a name from an imported file."""

import pytest
from django.test import Client

from apps.annotation.models import Annotation
from apps.annotation.services import leases
from apps.core.errors import Refused
from apps.jobs.models import Job
from apps.people.models import User
from apps.people.removal.services import remove_person
from apps.projects.access import system_actor
from apps.projects.models import Member
from apps.projects.services.people import find_invitation, invite

ROWS = [{"id": "a", "text": "One", "annotations": [{"annotator": "dana", "label": "yes"}]}, {"id": "b", "text": "Two"}]


@pytest.fixture
def project(cast):
    project = cast.project()
    cast.load(project, ROWS)
    return project


def link(cast, project, claims="dana"):
    reply = cast.client(cast.manager).post(f"/p/{project.slug}/people/", {"roles": "annotator", "claims": claims})
    return reply.context["link"]


def sign_up(address, name):
    return Client().post(address, {"username": name, "password1": "a long phrase", "password2": "a long phrase"})


def readers(project):
    return sorted(Annotation.objects.filter(project=project).values_list("annotator__username", flat=True))


def test_the_colleague_keeps_the_name_and_is_not_served_what_they_have_read(cast, project):
    address, second = link(cast, project), link(cast, project)
    assert "becomes yours" in Client().get(address).text
    assert sign_up(address, "dana").status_code == 302
    dana = User.objects.get(username="dana", is_active=True, kind="person")
    assert Annotation.objects.get().annotator == dana and dana.check_password("a long phrase")
    assert leases.serve(actor=dana, project=project).item.key == "b"
    assert Client().get(second).status_code == 404
    assert cast.load(project, ROWS, logins=[]).message == "Added nothing."


def test_a_claim_reaches_one_project_only(cast, project):
    other = cast.project(slug="other")
    cast.load(other, ROWS)
    address = link(cast, project)
    assert "files use that name too" in sign_up(address, "dana").text
    sign_up(address, "dana.k")
    assert (readers(project), readers(other)) == (["dana.k"], ["dana"])
    assert leases.serve(actor=User.objects.get(username="dana.k"), project=project).item.key == "b"
    again = cast.load(project, ROWS, logins=[])
    assert again.message == "Added nothing." and "“dana” in the file is “dana.k” here." in again.details


def test_someone_with_a_login_can_claim_a_name_and_gives_up_the_item_on_their_screen(cast, project):
    assert leases.serve(actor=cast.ann, project=project).item.key == "a"
    cast.client(cast.ann).post(link(cast, project))
    assert readers(project) == ["ann"] and not User.objects.filter(username="dana").exists()
    assert leases.serve(actor=cast.ann, project=project).item.key == "b"
    both = [{"id": "c", "text": "3", "annotations": [{"annotator": name, "label": "no"} for name in ("ann", "dana")]}]
    assert cast.load(project, both, logins=[], namesakes=["ann"]).message == "Added 1 item, 2 annotations, 1 final."


def test_two_readings_of_one_item_are_not_made_one_persons(cast, project):
    cast.label_next(cast.ann, project, label="no")
    address = link(cast, project)
    assert "have both answered" in cast.client(cast.ann).post(address, follow=True).text
    assert readers(project) == ["ann", "dana"] and find_invitation(address.split("/")[-2])


def test_without_a_claim_the_name_is_not_given_away(cast, project):
    assert "ask for a link that claims the name" in sign_up(link(cast, project, claims=""), "Dana").text
    assert not Member.objects.filter(user__username__iexact="dana").exists()
    for name, where in (("ann", project), ("dana", cast.project(slug="other"))):
        with pytest.raises(Refused, match="No imported work"):
            invite(actor=cast.manager, project=where, roles=["annotator"], claims=name)


def test_an_old_file_does_not_bring_a_removed_person_back(cast, project):
    address = link(cast, project)
    pseudonym = remove_person(actor=system_actor(), user=User.objects.get(username="dana"))
    assert cast.load(project, ROWS).message == "Added nothing."
    assert readers(project) == [pseudonym] and not User.objects.filter(username="dana").exists()
    assert Client().get(address).status_code == 404


def test_a_person_can_be_removed_where_a_release_included_metadata(cast):
    arguments = {"columns": ["site"]}
    job = Job.objects.create(
        project=cast.project(), actor=cast.manager, name="release", arguments=arguments, state="done"
    )
    remove_person(actor=system_actor(), user=cast.ann)
    job.refresh_from_db()
    assert job.arguments == arguments
