import random
from collections import Counter

import pytest
from django.urls import reverse

from apps.adjudication.services import comment, rule
from apps.annotation.services import answers, leases
from apps.corpus.models import Item
from tests.apps.exchange.exports import exported, lines

PIECES = ["Mira", " ", "😀", "e\u0301", "\r\n", "\n", '"', ",", ";", "=1+1", "'", "דני", "\u2028", "NA", "\t"]
LABELS = ("yes", "1", "null", "a|b")


def states(project):
    return list(Item.objects.filter(project=project).order_by("pk").values_list("key", "state"))


def random_row(chance, number, task):
    def answer():
        if task == "multilabel":
            return {"labels": sorted(chance.sample(LABELS, chance.randrange(3)))}
        return {"label": chance.choice(LABELS)}

    text = "".join(chance.sample([*chance.choices(PIECES, k=5), "x"], 6))
    optional = {
        "meta": {"site": "x" + chance.choice(PIECES)},
        "annotations": [{"annotator": name, **answer()} for name in ("a1", "ann", "zoë")[: chance.randint(1, 3)]],
        "final": answer() | {"source": "imported"},
        "prediction": {"tagger": "t", **answer(), "score": chance.random()},
    }
    return {"id": f"{number:04}", "text": text} | {key: each for key, each in optional.items() if chance.random() < 0.6}


@pytest.mark.parametrize("format", ["jsonl", "csv"])
@pytest.mark.parametrize("task", ["classify", "multilabel"])
def test_random_items_survive_import_export_and_import(cast, task, format):
    chance = random.Random(0)
    rows = [random_row(chance, number, task) for number in range(60)]
    first, second = cast.project(task, LABELS), cast.project(task, (), slug="copy")
    cast.load(first, rows)
    cast.load(second, exported(cast, first, format))
    copied = lines(exported(cast, second))
    assert copied == lines(exported(cast, first))
    assert [{key: copy[key] for key in row} for row, copy in zip(rows, copied, strict=True)] == rows
    assert states(second) == states(first)


@pytest.fixture
def worked(cast):
    """Items that are settled, discarded with a late answer, reopened, flagged, and reopened before any reading."""
    project = cast.project()
    cast.load(project, [{"id": f"i{n}", "text": "Hi", "prediction": {"tagger": "t", "label": "no"}} for n in range(4)])

    def ruling(item, outcome, **more):
        revision = Item.objects.get(pk=item.pk).revision
        rule(actor=cast.judge, project=project, item_id=item.pk, revision=revision, outcome=outcome, **more)

    def read_twice(first, second):
        cast.label_next(cast.ann, project, label=first)
        return cast.label_next(cast.ben, project, label=second)

    item = read_twice("yes", "no")
    comment(actor=cast.judge, project=project, item=item, text="Why?")
    ruling(item, "settled", answer={"label": "no"}, reason="ambiguous", note="Close")
    item = leases.serve(actor=cast.ann, project=project).item
    answers.flag(actor=cast.ann, project=project, item_id=item.pk, text="Spam")
    ruling(item, "discarded")
    answers.submit(actor=cast.ann, project=project, item_id=item.pk, answer={"label": "yes"})
    ruling(read_twice("yes", "yes"), "reopened")
    answers.flag(actor=cast.ann, project=project, item_id=read_twice("no", "no").pk, text="Unsure")
    cast.load(project, [{"id": "i4", "text": "Hi", "label": "yes"}])
    ruling(Item.objects.get(key="i4"), "reopened")
    cast.label_next(cast.ann, project, label="no")
    return project


def test_adjudications_flags_late_answers_and_discards_survive_the_native_file(cast, worked):
    content, copy = exported(cast, worked), cast.project(slug="copy")
    assert lines(content)[1]["annotations"][0]["late"]
    cast.load(copy, content)
    assert exported(cast, copy) == content
    assert states(copy) == states(worked)
    assert [state for _, state in states(copy)] == ["final", "discarded", "dispute", "final", "partial"]


def test_importing_a_project_into_itself_changes_nothing(cast, worked):
    content = exported(cast, worked)
    assert cast.load(worked, content).message == "Added nothing."
    assert exported(cast, worked) == content


def test_a_csv_counts_what_it_cannot_hold(cast, worked):
    notes = Counter()
    exported(cast, worked, "csv", notes=notes)
    assert (notes["late annotations not written"], notes["comments not written"]) == (1, 3)


def test_finals_only_leaves_out_open_and_set_apart_items(cast):
    project, notes = cast.project("address", ()), Counter()
    cast.load(project, "id,text,mention,label\n1,Hi Bo,Bo,address\n2,Hi Bo,Hi,not a name\n3,Bo,Bo,\n")
    assert [row["id"] for row in lines(exported(cast, project, finals_only=True, notes=notes))] == ["1"]
    assert notes["items left out, set apart by their final"] == 1
    assert lines(exported(cast, project))[1]["final"]["set_apart"]


def test_the_page_downloads_the_same_file(cast, worked):
    form = {"content": "everything", "format": "jsonl"}
    reply = cast.client(cast.manager).post(reverse("export", args=["study"]), form)
    assert "study-everything.jsonl" in reply["Content-Disposition"]
    assert reply.getvalue().decode() == exported(cast, worked)
