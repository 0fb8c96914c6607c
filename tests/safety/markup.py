"""Projects of every kind, with markup in each field that a person or a file can fill."""

import csv
import io
import json
import uuid
from datetime import timedelta

from django.core.files.base import ContentFile
from django.utils import timezone

from apps.adjudication import services as adjudication
from apps.annotation.services import answers, leases, rework
from apps.corpus.models import Item
from apps.exchange import services as exchange
from apps.exchange.importing.options import ImportOptions
from apps.exchange.uploading import keep_upload
from apps.formats.gazetteer import EntryRow
from apps.gazetteer.services.changes import save_entry
from apps.jobs import running
from apps.jobs.models import Job
from apps.labels import editing as labels
from apps.labels.services import merge_labels, rename_label
from apps.people.models import User
from apps.projects.models import Member, Project
from apps.projects.services import guidelines, people
from apps.quality.calibration.services import end_round, start_round
from apps.quality.models import Doubt
from apps.quality.serving import gold
from apps.releases.options import ReleaseOptions
from apps.releases.services import start_release
from apps.review.cases import claiming, deciding
from apps.review.cases.proposing import propose
from apps.review.cases.rules import set_rules
from apps.review.data import importing
from apps.review.models import Account, Case, Post, Rule, TopicModel
from apps.taggers.models import Version
from workers.tasks import HANDLERS

SCRIPT_LINK = "javascript:alert(1)"


def marked(field):
    """Unescaped, it makes an element or an attribute named "mk", wherever it lands."""
    return f"""{field}" mk=1 ' mk=1></title></textarea><mk>"""


def _csv(*rows):
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return io.BytesIO(content.getvalue().encode())


def _lines(rows):
    return io.BytesIO("".join(json.dumps(row) + "\n" for row in rows).encode())


def _project(cast, task, names):
    project = cast.project(task, names, slug=task, name=marked("project"))
    as_boss = {"actor": cast.boss, "project": project}
    role = "moderator" if task == "review" else "adjudicator"
    Member.objects.create(project=project, user=cast.boss, role=role)
    Member.objects.create(project=project, user=User.objects.get_or_create(username=marked("person"))[0], role=role)
    text = f"{marked('guidelines')}\n\n[one]({SCRIPT_LINK}) <{SCRIPT_LINK}> ![two](https://example.org/a.png)"
    guidelines.write_guidelines(**as_boss, text="Read.")
    guidelines.mark_read(actor=cast.ann, project=project, number=project.guidelines_revision)
    guidelines.write_guidelines(**as_boss, text=text, summary=marked("summary"))
    cast.invitation = people.invite(**as_boss, roles=["manager"], note=marked("invitation"))
    return project, as_boss


def with_items(cast, task):
    own_labels = [marked("label"), marked("former"), marked("merged")]
    project, as_boss = _project(cast, task, () if task in ("address", "rhetoric") else own_labels)
    if task not in ("address", "rhetoric"):
        rename_label(**as_boss, label_id=project.question.label_list[1].pk, name=marked("renamed"))
        merge_labels(**as_boss, label_id=project.question.label_list[2].pk, into_id=project.question.label_list[0].pk)
    labels.describe_label(**as_boss, label_id=project.question.label_list[0].pk, description=marked("description"))
    project.forget_labels()
    text = marked("text")

    def answer(number):
        name = project.question.label_names[number]
        spans = {"spans": [{"start": 0, "end": len(text), "label": name}]}
        return spans if task == "spans" else {"labels": [name]} if task == "multilabel" else {"label": name}

    def row(number, *given):
        return {
            "id": f"{marked('id')}{number}",
            "text": text,
            "meta": {marked("key"): marked("value") + "ab"[number % 2], "link": SCRIPT_LINK},
            "prediction": {"tagger": marked("tagger"), "score": 0.9, **answer(0)},
            "annotations": [{"annotator": f"{marked('reader')}{n}", **answer(each)} for n, each in enumerate(given)],
            **({"mention": {"start": 0, "end": len(text)}} if task == "address" else {}),
        }

    if task == "address":
        exchange.import_roster(**as_boss, content=_csv(["name", "variants"], [marked("roster"), marked("variant")]))
    rows = [row(0), row(1), row(2), row(3, 0, 1), row(4, 0, 0), row(5, 1, 1), row(6, 0, 0), row(7, 0, 1)]
    for content in (rows, [row(8) | {"final": {"source": "<mk>", **answer(0)}}]):
        job = exchange.start_import(
            **as_boss, content=_lines(content), name=marked("file"), options=ImportOptions(), send=False
        )
        running.run(job.pk, HANDLERS)
    table = _csv(["text", marked("column")], [text, marked("cell")])
    keep_upload(**as_boss, files=[ContentFile(table.read(), name=marked("upload").replace("/", ""))])
    Project.objects.filter(pk=project.pk).update(shown_meta=[marked("key"), "link"], unassisted_percent=0)
    project.refresh_from_db()
    items = list(Item.objects.filter(project=project).order_by("pk"))

    start_round(**as_boss, items=1)
    cast.label_next(cast.ann, project, **answer(0))
    cast.label_next(cast.ben, project, **answer(1))
    end_round(**as_boss, number=1)
    item = leases.serve(actor=cast.ann, project=project).item
    answers.flag(actor=cast.ann, project=project, item_id=item.pk, text=marked("flag"))
    annotation = answers.submit(actor=cast.ann, project=project, item_id=item.pk, answer=answer(0))
    cast.label_next(cast.ben, project, **answer(1))
    adjudication.comment(**as_boss, item=item, text=marked("comment"))
    rework.send_back(**as_boss, item_id=item.pk, annotation_id=annotation.pk, comment=marked("rework"))
    ruling = {"outcome": "settled", "answer": answer(0), "note": marked("note"), "as_example": True}
    adjudication.rule(**as_boss, item_id=items[7].pk, revision=items[7].revision, **ruling)
    gold.mark(**as_boss, item_id=items[6].pk, is_gold=True)
    Doubt.objects.create(
        item=items[4],
        project=project,
        question=project.question,
        final=answer(0),
        answer=answer(1),
        score=0.9,
        tagger=marked("tagger"),
    )
    if task == "spans":
        save_entry(**as_boss, row=EntryRow(marked("entry"), project.question.label_names[0], context=marked("context")))
    tagger = {"address": "address", "spans": "tybert"}.get(task, "classifier")
    Version.objects.create(
        project=project,
        question=project.question,
        job=job,
        number=1,
        key=uuid.uuid4(),
        tagger=tagger,
        base=marked("base"),
        seed=0,
        learned_from=0,
    )
    prose = {field: marked(f"release-{field}") for field in ("description", "credit", "licence")}
    options = ReleaseOptions("v1", columns=[marked("key")], dev_percent=0, test_percent=0, **prose)
    running.run(start_release(**as_boss, options=options, send=False).pk, HANDLERS)
    return project


def with_accounts(cast):
    project, as_boss = _project(cast, "review", ())
    first, second = (User.objects.create(username=f"{marked('moderator')}{n}") for n in range(2))
    Member.objects.bulk_create(Member(project=project, user=each, role="moderator") for each in (first, second))
    set_rules(**as_boss, texts=[marked("rule")])
    links = [SCRIPT_LINK, f" {SCRIPT_LINK.upper()}", "https://example.org/" + marked("link").replace(" ", "/")]
    rows = [
        {"id": f"{marked('post-id')}{account}{n}", "account": f"{marked('account')}{account}", "url": link}
        | {"text": marked("post"), "warning": marked("warning"), "replies_to": SCRIPT_LINK}
        for account in range(4)
        for n, link in enumerate(links)
    ]
    job = importing.start_import(**as_boss, kind="posts", content=_lines(rows), send=False)
    running.run(job.pk, HANDLERS)
    Account.objects.filter(project=project).update(handle=marked("handle"))
    for number, account in enumerate(Account.objects.filter(project=project).order_by("pk")):
        posts = list(Post.objects.filter(account=account).values_list("pk", flat=True))
        evidence = {
            "posts": [{"post": post, "category": marked("category")} for post in posts[:2]],
            "contrary": [],
            "baseline": -1,
            "contributions": [{"kind": "follows", "words": "follows", "weight": 1, "account": marked("followed")}],
            "cautions": [],
            "other_topics": [{"words": [marked("word")], "posts": 1}],
        }
        case = propose(actor=cast.boss, account=account, model=marked("model"), score=0.95, evidence=evidence)
        if number == 0:
            claiming.claim(**as_boss, case_id=case.pk)
            continue
        on_case = {"project": project, "case_id": case.pk}
        breach = {"rule_id": Rule.objects.get(project=project).pk, "post_ids": posts, "note": marked("decision")}
        lapses_on = timezone.localdate() + timedelta(days=7)
        deciding.decide(actor=first, **on_case, revision=0, outcome="mute", severity=2, lapses_on=lapses_on, **breach)
        if number > 1:
            deciding.record_appeal(actor=first, **on_case, grounds=marked("appeal"))
        if number > 2:
            revision = Case.objects.get(pk=case.pk).revision
            deciding.hear_appeal(actor=second, **on_case, revision=revision, result="kept", note=marked("hearing"))
    topics = [{"id": 0, "words": [marked("word")], "posts": 12, "samples": posts}]
    TopicModel.objects.create(
        project=project,
        job=Job.objects.get(pk=job.pk),
        number=1,
        key=uuid.uuid4(),
        topics=topics,
        coherence=[],
        posts=12,
    )
    return project
