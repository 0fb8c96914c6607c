from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from apps.projects.forms import NewProjectForm
from apps.projects.models import Invitation, Project
from apps.repeats import receipts
from apps.repeats.middleware import REPEATED, UNFINISHED
from apps.repeats.models import Receipt
from tests.apps.races import at_once

NEW = {"name": "Ferries", "task": "classify", "scale": "nominal", "readings": 2, "idempotency_key": "k"}


def create(client, **changes):
    return client.post(reverse("new-project"), NEW | changes, follow=True)


def made():
    return sorted(Project.objects.exclude(slug="study").values_list("slug", flat=True))


@pytest.fixture
def client(cast):
    cast.project()
    return cast.client(cast.manager)


def test_a_repeat_leads_where_the_first_did_and_says_so(client):
    first, second = create(client), create(client)
    assert made() == ["ferries"] and second.redirect_chain == first.redirect_chain
    assert REPEATED in second.text and REPEATED not in first.text
    assert "already have a project of this name" in create(client, idempotency_key="from another page").text
    assert made() == ["ferries"]


@pytest.mark.django_db(transaction=True)
def test_a_form_sent_three_times_at_once_is_acted_on_once(cast):
    cast.project()
    clients = [cast.client(cast.manager) for _ in range(3)]
    replies = at_once(create, clients)
    assert made() == ["ferries"] and sum(REPEATED in each.text for each in replies) == 2


def test_a_form_that_changed_nothing_can_be_sent_again(client):
    assert all(REPEATED not in create(client, readings=0).text for _ in range(2))
    assert not Receipt.objects.exists()


def test_the_last_of_several_versions_of_a_form_stands(client):
    settings = {"readings": 2, "overlap_percent": 100, "unassisted_percent": 20, "idempotency_key": "k"}
    for name in "ABA":
        client.post(reverse("settings", args=["study"]), settings | {"name": name})
    assert Project.objects.get(slug="study").name == "A"


def test_a_repeat_from_part_of_a_page_reloads_the_page_and_no_secret_is_stored(client):
    url, form = reverse("people", args=["study"]), {"roles": "annotator", "idempotency_key": "k"}
    replies = [client.post(url, form, headers={"HX-Request": "true"}) for _ in range(2)]
    assert "/join/" in replies[0].text and replies[1]["HX-Refresh"] == "true"
    assert Invitation.objects.count() == 1 and Receipt.objects.get().location == ""


def test_a_repeat_of_a_form_that_is_still_at_work_is_not_acted_on(client, monkeypatch):
    replies, is_valid = [], NewProjectForm.is_valid

    def slowly(form):
        monkeypatch.setattr(NewProjectForm, "is_valid", is_valid)
        later = timezone.now() + timedelta(seconds=30)  # a page gives up after 25
        monkeypatch.setattr(timezone, "now", lambda: later)
        replies.append(create(client))
        return is_valid(form)

    monkeypatch.setattr(NewProjectForm, "is_valid", slowly)
    create(client)
    assert made() == ["ferries"] and UNFINISHED in replies[0].text


@pytest.mark.parametrize("had_saved", [False, True])
def test_a_form_whose_server_was_killed_is_acted_on_once(client, monkeypatch, had_saved):
    with monkeypatch.context() as killed:
        killed.setattr(receipts, "close", lambda *given: None)
        if not had_saved:
            killed.setattr("apps.projects.forms.NewProjectForm.is_valid", lambda form: False)
        create(client)
    later = timezone.now() + 2 * receipts.ABANDONED_AFTER
    monkeypatch.setattr(timezone, "now", lambda: later)
    assert (REPEATED in create(client).text) == had_saved
    assert made() == ["ferries"]
