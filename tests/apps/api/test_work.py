import io
import json

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from apps.annotation.models import Annotation
from apps.jobs import running
from apps.jobs.models import Job
from tests.apps.pages import read_by
from workers.tasks import HANDLERS


def finished(api, reply):
    assert reply.status_code == 202, reply.json()
    running.run(reply.json()["id"], HANDLERS)
    return api("manager", "get", f"jobs/{reply.json()['id']}/").json()


def upload(content, name="items.csv"):
    file = io.BytesIO(content.encode())
    file.name = name
    return file


def answer(api, who, **given):
    item = api(who, "post", "next/").json()
    return item["id"], api(who, "post", f"items/{item['id']}/annotation/", given)


def test_a_project_goes_from_nothing_to_a_final(api):
    api.cast.project(slug="first")
    new = {"slug": "study", "task": "classify", "labels": ["yes"]}
    assert api("ann", "post", "/api/v1/projects/", new).status_code == 403
    assert api("manager", "post", "/api/v1/projects/", new).json()["roles"] == ["manager"]
    changed = api(
        "manager", "patch", "", {"new_labels": ["no"], "guidelines": "Say yes.", "shown_meta": ["site"]}
    ).json()
    assert ([label["name"] for label in changed["labels"]], changed["guidelines_revision"]) == (["yes", "no"], 1)
    for who, role in (("ann", "annotator"), ("ben", "annotator"), ("judge", "adjudicator")):
        link = api("manager", "post", "invitations/", {"roles": [role]}).json()["link"]
        api.cast.client(getattr(api.cast, who)).post(link, {"join": ""})
    assert [each["username"] for each in api("manager", "get", "members/").json()["results"]] == [
        "manager",
        "ann",
        "ben",
        "judge",
    ]
    items = {"items": [{"id": "a", "text": " Hi ", "meta": {"site": "forum", "author": "hidden"}}]}
    assert [api("manager", "post", "items/", items).json()["message"] for _ in range(2)] == [
        "Added 1 item.",
        "Added nothing.",
    ]

    served = api("ann", "post", "next/").json()
    assert (served["text"], served["meta"]) == (" Hi ", {"site": "forum"})
    item, saved = answer(api, "ann", label="yes", next=True)
    assert saved.json() == {"label": "yes", "revision": 1, "is_late": False, "next": None}
    api("ann", "post", f"items/{item}/annotation/", {"label": "yes"})
    assert (Annotation.objects.count(), api("ann", "post", "next/").status_code) == (1, 204)
    answer(api, "ben", label="no")

    [dispute] = api("judge", "get", "items/", {"state": "dispute"}).json()["results"]
    assert api("judge", "get", "agreement/").json()["observed"]["value"] == 0
    assert api("judge", "post", f"items/{item}/ruling/", {"revision": 0, "label": "no"}).status_code == 409
    ruling = {"revision": dispute["revision"], "label": "no"}
    assert api("manager", "post", f"items/{item}/ruling/", ruling).status_code == 403
    api("judge", "post", f"items/{item}/ruling/", ruling)
    [final] = api("manager", "get", "finals/").json()["results"]
    assert (final["key"], final["final"]) == ("a", {"label": "no", "source": "adjudicated"})


def test_no_reply_shows_an_annotator_an_answer_on_an_item_still_open_to_them(api):
    project = api.cast.project()
    api.cast.items(project, 1)
    api("manager", "put", f"members/{api.cast.judge.pk}/", {"roles": ["annotator", "adjudicator"]})
    item, _ = answer(api, "ann", label="yes")
    assert "yes" not in api("judge", "get", "items/").text + api("judge", "post", "next/").text
    assert api("judge", "get", f"items/{item}/").status_code == 409
    assert api("judge", "get", f"items/{item}/", {"reveal": "true"}).json()["annotations"][0]["label"] == "yes"
    assert api("judge", "post", "next/").status_code == 204


def test_cursors_give_each_item_once_in_the_same_number_of_queries(api):
    project = api.cast.project()
    api.cast.load(project, [read_by(f"i{n}", "yes", "yes") for n in range(25)])
    url, keys = "items/?limit=10", []
    while url:
        page = api("manager", "get", url).json()
        url, keys = page["next"], keys + [item["key"] for item in page["results"]]
    assert keys == [f"i{n}" for n in range(25)]
    counts = set()
    for limit in (2, 25):
        with CaptureQueriesContext(connection) as queries:
            api("manager", "get", "items/", {"limit": limit})
        counts.add(len(queries))
    assert len(counts) == 1


def test_a_mapping_is_remembered_and_a_doubt_lists_its_choices_with_the_keys_to_send(api):
    api.cast.project(labels=())
    options = {"file": upload("body,a,b\nOne,yes,NA\nTwo,no,no\n"), "missing": "-9,NA"}
    options["columns"] = ["body=text", "a=own-answer", "b=own-answer"]
    job = finished(api, api("manager", "post", "imports/", options, form=True))
    assert job["message"].startswith("Added 2 items, 3 annotations") and job["choices"] == []
    options = {"file": upload("body,a,b\nThree,yes,NA\nFour,no,no\n")}
    assert "3 annotations" in finished(api, api("manager", "post", "imports/", options, form=True))["message"]
    options = {"file": upload("text,label\nFive,yes\nSix,N/A\n"), "new_mapping": True}
    job = finished(api, api("manager", "post", "imports/", options, form=True))
    missing, label = job["choices"]
    assert (missing["options"], label["options"]) == ({"missing": "N/A"}, {"keep_labels": ["N/A"]})
    assert api("manager", "post", f"jobs/{job['id']}/retry/", {"with_remedy": True}).status_code == 409
    job = finished(api, api("manager", "post", f"jobs/{job['id']}/retry/", {"choice": missing["id"]}))
    assert job["message"] == "Added 2 items, 1 final."


def test_a_file_is_imported_after_a_retry_exported_with_a_filter_and_undone(api):
    api.cast.project()
    content = "body;a;b\nOne;yes;yes\nTwo;no;no\nThree;maybe;no\n"
    options = {"file": upload(content), "text_column": "body", "annotator_columns": "a, b"}
    job = finished(api, api("manager", "post", "imports/", options, form=True))
    assert (job["state"], job["details"][0][:7], job["has_worker"]) == ("failed", "line 4:", False)
    job = finished(api, api("manager", "post", f"jobs/{job['id']}/retry/", {"with_remedy": True}))
    assert job["message"].startswith("Added 2 items, 4 annotations")
    lines = b"".join(api("manager", "get", "export/", {"label": "no"}).streaming_content).splitlines()
    assert [json.loads(line)["text"] for line in lines] == ["Two"]
    assert api("manager", "get", "export/losses/", {"format": "csv"}).json() == {"losses": {}}
    assert finished(api, api("manager", "post", f"imports/{job['id']}/undo/"))["state"] == "done"
    assert api("manager", "get", "items/").json()["results"] == []


def test_items_that_were_added_directly_are_undone_as_their_import(api):
    api.cast.project()
    first, _ = (api("manager", "post", "items/", {"items": [{"text": text}]}).json() for text in ("One", "Two"))
    assert api("manager", "post", f"imports/{first['job']}/undo/").json()["message"] == "Removed 1 item."
    assert [item["text"] for item in api("manager", "get", "items/").json()["results"]] == ["Two"]


def test_a_text_is_tagged_on_demand_under_the_gazetteer(api, tiny_ner):
    api.cast.items(api.cast.project("spans", ["PER", "LOC", "ORG"]), 1)
    texts = {"texts": [{"text": "😀 to Zork"}]}
    assert "no tagger yet" in api("judge", "post", "tag/", texts).json()["error"]["message"]
    assert "Only an administrator" in api("manager", "post", "prelabel/", {"base": str(tiny_ner)}).text
    api.cast.manager.is_superuser = True
    api.cast.manager.save()
    finished(api, api("manager", "post", "prelabel/", {"tagger": "ner", "base": str(tiny_ner)}))
    assert [each["is_active"] for each in api("manager", "get", "taggers/").json()["results"]] == [True]
    change = api("judge", "post", "gazetteer/entries/", {"text": "Zork", "label": "LOC", "mode": "always"}).json()
    [prediction] = finished(api, api("judge", "post", "tag/", texts))["predictions"]
    assert {"start": 5, "end": 9, "label": "LOC"} in prediction["spans"]
    assert b"Zork,LOC,always" in b"".join(api("judge", "get", "gazetteer/file/").streaming_content)
    api("judge", "post", f"gazetteer/changes/{change['id']}/revert/")
    finished(api, api("judge", "post", "gazetteer/file/", {"file": upload("text,label\nOslo,LOC\n")}, form=True))
    [entry] = api("judge", "get", "gazetteer/entries/").json()["results"]
    assert api("judge", "delete", f"gazetteer/entries/{entry['id']}/").json()["title"] == "Removed “Oslo: LOC”"
    preview = Job.objects.filter(name="retag").first()
    assert api("judge", "get", f"jobs/{preview.pk}/").status_code == 404


@pytest.mark.parametrize("given", [{}, {"label": "yes", "labels": []}, {"spans": [{"start": 0}]}])
def test_an_answer_has_exactly_one_whole_form(api, given):
    api.cast.items(api.cast.project(), 1)
    assert answer(api, "ann", **given)[1].json()["error"]["code"] == "invalid"
