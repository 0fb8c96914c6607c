"""Fills a project, whatever its questions, with every sort of work, and with markup wherever a person can write."""

import io
import json
import uuid

from apps.adjudication import services as adjudication
from apps.adjudication.rules.services import start_settling
from apps.adjudication.rules.voting import why_unusable
from apps.annotation.services import answers as labelling
from apps.annotation.services import leases, rework
from apps.corpus.models import Item
from apps.exchange.importing.options import ImportOptions
from apps.exchange.services import start_import
from apps.exchange.shaping import free_text_keys
from apps.jobs import running
from apps.jobs.models import Job
from apps.projects.models import Project
from apps.quality.calibration.services import end_round, start_round
from apps.quality.models import Doubt
from apps.quality.serving import gold
from apps.questions import answers
from apps.releases.options import ReleaseOptions
from apps.releases.services import start_release
from apps.taggers import catalogue
from apps.taggers.models import Version
from tests.safety.markup import marked
from workers.tasks import HANDLERS

RATERS = 10  # two groups that are large enough to be shown
TRAIT, OTHERS_WORDS = "creed", "theirs-alone"


def answer(project, choice, words=OTHERS_WORDS):
    """Answers with the same `choice`, 0 or 1, agree. 2 is like 0, but has the spans of 1, which no rule can settle."""
    given = {}
    for question in project.asked_questions:
        at = min(choice, 1) if question.kind.marks_text else choice % 2
        label = question.label_names[at % len(question.label_names)] if question.label_names else None
        given[question.key] = {
            "label": label,
            "labels": [label],
            "spans": [{"start": 0, "end": 4 + at, "label": label}],
            "ranking": ["a", "b"] if at else ["b", "a"],
            "text": marked(words),
        }[question.kind_name]
    return answers.applicable(given, project)


def finished(job):
    running.run(job.pk, HANDLERS)
    job.refresh_from_db()
    assert job.state == "done", (job.message, job.details)
    return job


def load(cast, project, rows):
    content = io.BytesIO("".join(json.dumps(row) + "\n" for row in rows).encode())
    options = ImportOptions(format="jsonl")
    job = start_import(actor=cast.manager, project=project, content=content, name="rows", options=options, send=False)
    return finished(job)


def row(project, number, *choices):
    def native(choice, **more):
        return answers.to_native(answer(project, choice, **more), project)

    def reading(rater, choice):
        traits = {TRAIT: marked(f"{TRAIT}-{rater % 2}")}
        given = native(choice, words=f"{OTHERS_WORDS}-{rater}")
        return {"annotator": f"rater{rater}", "traits": traits, "retests": [native(number % 2)], **given}

    speakers = {"prompt": marked("speaker"), "a": marked("model-a"), "b": marked("model-b")}
    return {
        "id": f"i{number}",
        "parts": [
            {"id": key, "speaker": name, "text": f"Mira {number} {marked(key)}"} for key, name in speakers.items()
        ],
        "meta": {"site": "ab"[number % 2], "length": number},
        "prediction": {"tagger": marked("tagger"), "score": 0.9, **native(1, words="suggested")},
        "annotations": [reading((2 * number + n) % RATERS, choice) for n, choice in enumerate(choices)],
        **({"mention": {"start": 0, "end": 4}} if project.task == "address" else {}),
    }


def label_next(user, project, choice):
    item = leases.serve(actor=user, project=project).item
    given = answer(project, choice, words=f"by-{user}")
    return labelling.submit(actor=user, project=project, item_id=item.pk, answer=given)


def fresh(project):
    return Project.objects.get(pk=project.pk)


def fill(cast, project, midway=lambda: None):
    """`midway` is called when about half of the work has been done. Returns the project as it is in the end."""
    Project.objects.filter(pk=project.pk).update(unassisted_percent=0, gold_percent=0)
    project = fresh(project)
    given = [(0, 0), (1, 1), (2, 1, 1), (0, 1), (0, 1), (1, 1), (), (), (), ()]
    load(cast, project, [row(project, number, *choices) for number, choices in enumerate(given)])
    as_manager = {"actor": cast.manager, "project": project}
    start_round(**as_manager, items=1)
    label_next(cast.ann, project, 0), label_next(cast.ben, project, 1)
    end_round(**as_manager, number=1)
    if not why_unusable(project, "majority"):
        finished(start_settling(**as_manager, rule="majority", send=False))
    midway()
    as_manager["project"] = project = fresh(project)
    load(cast, project, [row(project, 10, 0, 1), row(project, 11, 1, 1)])
    items = {item.key: item for item in Item.objects.filter(project=project)}
    as_judge = {"actor": cast.judge, "project": project}
    if items["i4"].state == "dispute":
        ruling = {"outcome": "settled", "answer": answer(project, 1), "note": marked("note")}
        adjudication.rule(**as_judge, item_id=items["i4"].pk, revision=items["i4"].revision, **ruling)
    if items["i11"].final.answer:
        gold.mark(**as_manager, item_id=items["i11"].pk, is_gold=True)
    label_next(cast.ben, project, 0)
    own = label_next(cast.ann, project, 1)
    if Item.objects.get(pk=own.item_id).state == "dispute":
        rework.send_back(**as_judge, item_id=own.item_id, annotation_id=own.pk, comment=marked("rework"))
    label_next(cast.ben, project, 0)  # an item that ann has yet to read
    for number, question in enumerate(project.asked_questions, 1):
        _add_tagger(cast, question, number, items["i1"])
    options = ReleaseOptions("v1", dev_percent=0, test_percent=0, traits=[TRAIT], free_text=free_text_keys(project))
    finished(start_release(**as_manager, options=options, send=False))
    return fresh(project)


def _add_tagger(cast, question, number, doubted):
    """As if it had been trained, and had then contradicted a final."""
    if not (taggers := catalogue.for_question(question)):
        return
    project = question.project
    about = {"project": project, "question": question, "tagger": taggers[0].name}
    job = Job.objects.create(
        project=project, actor=cast.manager, title="Train", name="train", state="done", question=question.key
    )
    Version.objects.create(**about, job=job, number=number, key=uuid.uuid4(), seed=0, learned_from=3, is_active=True)
    if question.key in doubted.final.answer and question.key in (other := answer(project, 0)):
        guess = {question.key: other[question.key]}
        Doubt.objects.create(**about, item=doubted, final=doubted.final.answer, answer=guess, score=0.9)
