import re

import pytest
from django.apps import apps
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone

from apps.annotation.models import Annotation, Lease, Quota, Rework
from apps.annotation.services.rework import send_back
from apps.audit import services as audit
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.exchange.models import Upload
from apps.gazetteer.models import Change
from apps.jobs.models import Job
from apps.people.models import User
from apps.people.passwords import find_link, make_reset_link
from apps.people.removal.services import remove_person
from apps.people.tokens.services import create_token, owner_of
from apps.projects.access import roles_of, system_actor
from apps.projects.names import users_named
from apps.projects.services.people import find_invitation, invite
from apps.review.models import Account, Case
from tests.apps.pages import Pages, counted, fresh, read_by


@pytest.fixture
def pages(cast):
    cast.root = User.objects.create(username="root", is_superuser=True)
    return Pages(cast, items=4)


def remove(user):
    return remove_person(actor=system_actor(), user=user)


def job(pages, title, state="done", **fields):
    actor = pages.cast.manager
    return Job.objects.create(project=pages.project, actor=actor, name="import", title=title, state=state, **fields)


def test_the_page_asks_first(cast, pages):
    pages.answer("ann", "yes")
    client, url = cast.client(cast.root), f"/people/{cast.ann.pk}/remove/"
    assert "Their 1 annotation" in client.get(url).text and "cannot be undone" in client.post(url).text
    assert "only manager of <bdi>study" in client.get(f"/people/{cast.manager.pk}/remove/").text
    assert User.objects.filter(username="ann").exists()
    assert "now stands under “removed-" in client.post(url, {"confirmed": "yes"}, follow=True).text
    assert not User.objects.filter(username="ann").exists() and client.get(url).status_code == 404
    assert Event.objects.filter(project=pages.project).latest("pk").data == {"user": cast.ann.pk, "roles": []}


def test_no_table_and_no_cached_page_holds_the_name_afterwards_and_agreement_is_the_same(cast, pages):
    project = pages.project
    User.objects.filter(pk=cast.ann.pk).update(
        username="Zoë", email="z.q@example.org", first_name="Quilla", last_name="Marsh", daily_limit=7
    )
    cast.ann.refresh_from_db()
    for first, second in [("yes", "yes"), ("no", "no"), ("yes", "no")]:
        pages.answer("ann", first), pages.answer("ben", second)
    audit.record(cast.manager, project, "project.changed", name="Study of ZOË", also=[{"to": "z.q@example.org"}])
    arguments = {"file_name": "zoë_labels.csv", "annotator_columns": ["Zoë"]}
    job(pages, "Import zoë_labels.csv", details=["Line 2: Zoë gave another answer."], arguments=arguments)
    Upload.objects.create(project=project, file="uploads/1", name="From Quilla Marsh.csv", size=1)
    Change.objects.create(project=project, author=cast.judge, title="Imported zoë.csv")
    invite(actor=cast.manager, project=project, roles=["manager"], note="z.q@example.org")

    def seen():
        routes = ("agreement", "agreement-pairs", "annotators", "audit")
        return "".join(pages.get("manager", route).text for route in routes)

    def figures(text):
        return sorted(re.findall(r"(?<![\w.])\d\.\d\d\b", text))

    before = seen()
    pseudonym = remove(cast.ann)
    after = seen()
    assert "Zoë" in before and "Zoë" not in after and pseudonym in after
    assert figures(before) == figures(after) != []
    stored = str([list(model.objects.values()) for model in apps.get_models() if model._meta.app_label != "sessions"])
    assert not re.search(r"zoë|z\.q@|quilla|marsh", stored, re.IGNORECASE)
    assert User.objects.get(username=pseudonym).daily_limit == 100
    assert counted(pages.items[0]).keys() <= {pseudonym, "ben"}
    assert Annotation.objects.filter(annotator__username=pseudonym).count() == 3


def test_other_names_and_words_are_spared(cast, pages):
    users_named(["ann.lee", "12"])
    kept = job(pages, "12 annotations from ann.lee, Joann and ann")
    remove(User.objects.get(username="12"))
    pseudonym = remove(cast.ann)
    assert Job.objects.get(pk=kept.pk).title == f"12 annotations from ann.lee, Joann and {pseudonym}"
    invite(actor=cast.root, project=pages.project, roles=["manager"])
    remove(cast.manager)
    assert Event.objects.get(action="invitation.made").data["roles"] == ["manager"]


def test_every_way_in_ends(cast, pages):
    browser = cast.client(cast.manager)
    token = create_token(actor=cast.manager, owner=cast.manager, name="mine")
    link = make_reset_link(actor=cast.root, user=cast.manager)
    invitation = invite(actor=cast.manager, project=pages.project, roles=["manager"])
    remove(cast.manager)
    assert browser.get("/")["Location"].startswith("/sign-in/")
    assert not any(
        [owner_of(token), find_link(link), find_invitation(invitation), roles_of(cast.manager, pages.project)]
    )


def test_what_was_in_their_hands_goes_to_others(cast, pages):
    disputed = pages.dispute()
    held, project = pages.served("ann"), pages.project
    assert pages.served("ben") == held
    Lease.objects.filter(annotator=cast.ann, item=held).update(draft={"label": "yes"})
    Quota.objects.create(project=project, annotator=cast.ann, items=5)
    answer = Annotation.objects.get(annotator=cast.ann)
    send_back(actor=cast.judge, project=project, item_id=disputed.pk, annotation_id=answer.pk, comment="Sure?")
    review = cast.project("review", (), slug="accounts")
    account = Account.objects.create(project=review, key="someone@example.org")
    claim = {"claimed_by": cast.ann, "claimed_until": timezone.now()}
    Case.objects.create(project=review, account=account, opened_by=cast.ann, **claim)
    assert fresh(disputed).state == "sent-back"
    remove(cast.ann)
    assert fresh(disputed).state == "dispute" and pages.served("cat") == held
    assert Case.objects.get().claimed_by is None and not Quota.objects.exists()
    assert not Rework.objects.filter(is_open=True).exists() and not Lease.objects.filter(draft__isnull=False).exists()


def test_a_refusal_changes_nothing(cast, pages):
    job(pages, "Import ann.csv", state="queued", arguments={"file_name": "ann.csv"})
    for user, why in [(cast.root, "last administrator"), (system_actor(), "not a person"), (cast.ann, "Let it finish")]:
        with pytest.raises(Refused, match=why):
            remove(user)
    assert roles_of(cast.ann, pages.project) and not User.objects.filter(kind="removed").exists()


def test_the_command_removes_someone_named_in_a_file_but_only_when_told_to(cast, pages, capsys):
    cast.load(pages.project, [read_by("x", "yes", "no")])
    for arguments, said in [(["reader0"], "--yes"), (["nobody", "--yes"], "nobody called")]:
        with pytest.raises(CommandError, match=said):
            call_command("person", "remove", *arguments)
    call_command("person", "remove", "reader0", "--yes")
    pseudonym = re.search(r"removed-\w+", capsys.readouterr().out)[0]
    assert set(Annotation.objects.values_list("annotator__username", flat=True)) == {pseudonym, "reader1"}


def test_the_command_prints_a_reset_link(cast, settings, capsys):
    settings.PUBLIC_URL = "http://testserver"
    call_command("person", "reset-link", "ann")
    assert Client().get(capsys.readouterr().out.strip()).context["person"] == cast.ann
