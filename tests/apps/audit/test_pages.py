import csv
import io
import re
from datetime import UTC, datetime

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from apps.annotation.services import answers, leases
from apps.audit import services as audit
from apps.audit.models import Event
from apps.audit.sentences import by_action
from apps.jobs import services as jobs
from apps.people.models import User
from apps.projects.models import Member
from apps.projects.services.people import set_roles
from apps.review.cases import claiming, deciding
from apps.review.data.erasing import erase_named
from apps.review.models import Account, Post
from tests.apps.pages import Pages, fresh


def said(pages, who="manager", **query):
    return [line.sentence for line in pages.get(who, "audit", **query).context["lines"]]


def exported(pages, query=""):
    reply = pages.cast.client(pages.cast.manager).post(reverse("audit-export", args=["study"]) + query)
    return list(csv.DictReader(io.StringIO(b"".join(reply.streaming_content).decode())))


def test_events_read_as_sentences_with_links_and_without_answers(cast):
    pages = Pages(cast)
    item = pages.dispute()
    pages.rule("judge", fresh(item), label="yes", note="a private note")
    job = jobs.start(
        actor=cast.manager, project=pages.project, name="train", title="Train", queue="models", arguments={}
    )
    set_roles(actor=cast.manager, project=pages.project, user=cast.cat, roles=[])
    assert said(pages)[:5] == [
        "manager set the roles of cat to: none.",
        "manager started the job “Train”.",
        "judge settled item i0.",
        "ben answered item i0.",
        "ann answered item i0.",
    ]
    page = pages.get("manager", "audit").text
    assert reverse("item", args=["study", item.pk]) in page and reverse("audit-job", args=["study", job.pk]) in page
    assert "private note" not in page and "Text number" not in page
    assert "Waiting" in pages.get("manager", "audit-job", job).text
    assert said(pages, person=cast.cat.pk) == [] and pages.get("manager", "audit").context["search"].is_valid()
    assert pages.get("judge", "audit").status_code == pages.post("judge", "audit-export").status_code == 403


def test_filters_narrow_the_page_and_the_export_alike(cast):
    pages = Pages(cast)
    pages.dispute()
    pages.answer("ann", "no")
    audit.record(cast.ann, cast.project(slug="other"), "gazetteer.exported")
    Event.objects.filter(actor=cast.ben).update(at=datetime(2020, 2, 29, 23, 59, 59, tzinfo=UTC))
    assert said(pages, person=cast.ann.pk) == ["ann answered item i1.", "ann answered item i0."]
    assert said(pages, item="i0") == ["ann answered item i0.", "ben answered item i0."]
    assert said(pages, kind="imports") == ["manager imported 3 new items and updated 0 existing items."]
    assert said(pages, since="2020-02-29", until="2020-02-29") == ["ben answered item i0."]
    assert said(pages, item="none such") == said(pages, until="2020-02-28") == []
    assert "Swap them" in pages.get("manager", "audit", since="2020-03-01", until="2020-02-01").text
    assert [row["person"] for row in exported(pages, "?item=i0")] == ["ann", "ben"]
    assert said(pages)[0] == "manager exported the audit log."


def test_pages_miss_and_repeat_nothing_and_cost_the_same_queries(cast):
    pages = Pages(cast)
    pages.dispute()
    pages.get("manager", "audit")
    with CaptureQueriesContext(connection) as few:
        pages.get("manager", "audit")
    at = datetime(2021, 1, 1, tzinfo=UTC)
    skip = {"project": pages.project, "actor": cast.ann, "action": "item.skipped", "at": at}
    Event.objects.bulk_create(Event(**skip, item_id=pages.items[n % 3].pk) for n in range(1000))
    with CaptureQueriesContext(connection) as many:
        context = pages.get("manager", "audit").context
    assert len(many) == len(few)
    seen = [line.event.pk for line in context["lines"]]
    while context["older"]:
        context = pages.get("manager", "audit", before=context["older"]).context
        seen += [line.event.pk for line in context["lines"]]
    assert seen == list(Event.objects.order_by("-at", "-pk").values_list("pk", flat=True))
    assert len(exported(pages)) == len(seen) + 1


def test_no_cell_of_the_export_is_a_formula(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [{"id": "=1+1", "text": "Hi"}])
    User.objects.filter(pk=cast.ann.pk).update(username="@ann")
    pages.answer("ann", "yes")
    [row] = exported(pages, "?kind=labelling")
    assert (row["person"], row["item"], row["event"]) == ("'@ann", "'=1+1", "'@ann answered item =1+1.")


def test_a_manager_who_labels_learns_nothing_of_an_item_still_open_to_them(cast):
    pages = Pages(cast)
    item = leases.serve(actor=cast.ann, project=pages.project).item
    answers.flag(actor=cast.ann, project=pages.project, item_id=item.pk, text="Odd")
    assert said(pages, item=item.key) == ["ann flagged item i0."]
    pages.give("manager", "annotator")
    assert said(pages, item=item.key) == said(pages, kind="discussion") == exported(pages, "?kind=discussion") == []
    pages.post("manager", "item", item)
    assert said(pages, item=item.key) == ["ann flagged item i0."]


def test_a_review_log_names_no_account_or_outcome_and_keeps_a_second_review_blind(cast):
    pages = Pages(cast, items=0, task="review", labels=())
    project, moderator = pages.project, User.objects.create(username="mod")
    Member.objects.create(project=project, user=moderator, role="moderator")
    account = Account.objects.create(project=project, key="robin@example.org")
    Post.objects.create(project=project, account=account, key="1", text="Hello")
    case = claiming.open_by_hand(actor=moderator, project=project, account=account)
    deciding.decide(actor=moderator, project=project, case_id=case.pk, revision=0, outcome="unsure")
    assert f"mod decided case {case.pk}." in said(pages, kind="cases")
    assert not re.search("(?i)robin|unsure", pages.get("manager", "audit").text)
    assert exported(pages, "?kind=cases")[0]["event"] == "mod decided a case."
    pages.give("manager", "moderator")
    assert said(pages, kind="cases") == []
    erase_named(actor=cast.manager, project=project, name=account.key)
    assert {"manager erased an account.", "mod decided a case."} <= set(said(pages))


def test_an_event_with_no_sentence_or_with_missing_data_shows_none_of_its_data(cast):
    pages = Pages(cast, items=0)
    for action in [*by_action(), "thing.went_wrong"]:
        audit.record(cast.ann, pages.project, action, secret="hush")
    assert len(exported(pages, f"?person={cast.ann.pk}")) == len(by_action()) + 1
    assert said(pages, kind="other") == ["ann is recorded for “thing went wrong”."]
    assert "hush" not in pages.get("manager", "audit").text
