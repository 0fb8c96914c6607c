"""A model among the imported annotators: named at import, or marked afterwards."""

import json
import random
from collections import Counter
from io import StringIO

import pytest
from django.core.management import CommandError, call_command

from apps.annotation.models import Annotation, Retest
from apps.audit.models import Event
from apps.corpus.models import Final, Item
from apps.exchange.exporting import export
from apps.exchange.importing.model_names import is_plainly_a_model, looks_like_a_model
from apps.exchange.marking import queries
from apps.exchange.models import Marking
from apps.jobs.models import Job
from apps.jobs.running import JobRefused
from apps.labels import services as labels
from apps.taggers.models import Prediction
from tests.apps.api.conftest import Api
from tests.apps.pages import Pages, final_of

pytestmark = pytest.mark.django_db(transaction=True)


def line(key, final=None, **answers):
    annotations = [{"annotator": name, "label": label} for name, label in answers.items()]
    return {"id": key, "text": f"Text {key}", "annotations": annotations, "final": final}


ROWS = [
    line("agreed", {"label": "yes", "source": "unanimous", "gold": True}, p="yes", bot="yes"),
    line("disputed", p="yes", bot="no"),
    line("outvoted", p="yes", q="yes", bot="no"),
    line("all", p="no", q="no", bot="no"),
    line("tie", p="yes", q="no", bot="no"),
    line("imported", {"label": "no"}, p="yes", bot="no"),
    line("people", p="yes", q="yes"),
]


@pytest.fixture
def command(tmp_path):
    def run(*arguments, rows=None):
        if rows:
            (tmp_path / "rows").write_text("".join(json.dumps(row) + "\n" for row in rows))
            arguments = (*arguments, tmp_path / "rows")
        call_command(*map(str, arguments), stdout=(printed := StringIO()), stderr=StringIO())
        return printed.getvalue()

    return run


def states(project):
    return {item.key: (item.state, item.is_gold, final_of(item)) for item in Item.objects.filter(project=project)}


def exported(cast, project):
    return b"".join(export(actor=cast.manager, project=project, format="jsonl", finals_only=False, notes=Counter()))


def stored():
    rows = [list(model.objects.order_by("pk").values()) for model in (Annotation, Retest, Final, Prediction)]
    return [*rows, list(Item.objects.order_by("pk").values_list("state", "turn", "is_gold", "reopened"))]


def test_all_that_rested_on_a_model_follows_its_marking_and_its_undoing(cast, command):
    pages = Pages(cast, items=0)
    cast.load(project := pages.project, ROWS)
    command("settle", "study", "--rule", "majority")
    before, old_file = stored(), exported(cast, project).decode()
    assert json.loads(command("agreement", "study", "--json"))["annotators"] == 3
    assert pages.get("manager", "annotators-models", name="bot").context["preview"].lines == [
        "1 unanimous or single final will go, having rested on it.",
        "2 finals by a rule will go, since it voted.",
        "1 gold item will leave gold.",
        "2 items will be open for another reading.",
        "1 dispute will end.",
        "1 item will be in dispute again.",
        "1 item will be final by the people’s answers.",
        "1 adjudicated or imported final will stay.",
    ]
    assert stored() == before

    pages.post("manager", "annotators-models", name="bot")
    yes, no = {"label": "yes"}, {"label": "no"}
    assert (marked := states(project)) == {
        "agreed": ("partial", False, None),
        "disputed": ("partial", False, None),
        "outvoted": ("final", False, (yes, "unanimous")),
        "all": ("final", False, (no, "unanimous")),
        "tie": ("dispute", False, None),
        "imported": ("final", False, (no, "imported")),
        "people": ("final", False, (yes, "unanimous")),
    }
    assert json.loads(command("agreement", "study", "--json"))["annotators"] == 2
    assert Counter(each.answer["label"] for each in Prediction.objects.filter(tagger="bot")) == {"no": 5, "yes": 1}
    assert ">bot<" not in pages.get("manager", "annotators").text
    assert "6 answers" in pages.get("manager", "audit").text
    assert (cast.load(project, old_file).message, states(project)) == ("Added nothing.", marked)

    pages.post("manager", "annotators-models", name="bot", undo="")
    assert (stored(), Marking.objects.count()) == (before, 0)


@pytest.mark.once
def test_marking_afterwards_gives_what_naming_it_at_import_gives(cast, command, monkeypatch):
    monkeypatch.setattr(queries, "ITEMS_AT_ONCE", 25)
    chance = random.Random(1)
    rows = [
        line(f"i{n}", **{name: chance.choice(["yes", "no"]) for name in chance.sample(["p", "q", "r", "bot"], n % 5)})
        for n in range(80)
    ]
    rows.append(line("again", bot="yes"))
    rows[-1]["annotations"][0] |= {"at": "2024-01-02T03:04:05.678901Z", "seconds": 2}
    for readings in (1, 2, 3):
        first, later = (cast.project(slug=f"{slug}{readings}", readings=readings) for slug in "ab")
        cast.load(first, rows, models=["bot"])
        cast.load(later, rows)
        before, counts = stored(), queries.preview(later, "bot").counts
        was = states(later)
        command("mark-model", later.slug, "bot")
        assert exported(cast, later) == exported(cast, first)
        assert (now := states(later)) == states(first)
        assert counts["finals_withdrawn"] == sum(bool(was[key][2]) and not now[key][2] for key in was)
        assert counts["finals_made"] == sum(bool(now[key][2]) and not was[key][2] for key in was)
        command("mark-model", later.slug, "bot", "--undo")
        assert stored() == before


def test_undoing_keeps_later_work_and_follows_the_labels(cast, command):
    pages, api = Pages(cast, items=0, labels=["yes", "no", "nay"]), Api(cast)
    rows = [line("read", p="yes", bot="yes"), line("merged", p="yes", bot="nay")]
    rows[0]["annotations"][1]["retests"] = [{"label": "yes"}]
    cast.load(project := pages.project, rows)
    who, ids = {"actor": cast.manager, "project": project}, {it.name: it.pk for it in project.question.label_list}
    merge = labels.merge_labels(**who, label_id=ids["nay"], into_id=ids["no"])
    assert api("manager", "get", "markings/preview/?name=bot").json()["counts"]["to_read"] == 2
    assert api("manager", "post", "markings/", {"name": "bot"}).json()["state"] == "done"
    assert "already" in api("manager", "post", "markings/", {"name": "bot"}).text
    assert [each["name"] for each in api("manager", "get", "markings/").json()["results"]] == ["bot"]
    assert pages.answer("ann", "no").key == "read"
    assert "a person who signs in" in api("manager", "post", "markings/", {"name": "ann"}).text
    labels.undo_merge(**who, merge=merge)
    labels.rename_label(**who, label_id=ids["yes"], name="aye")
    assert Prediction.objects.get(item__key="merged").answer == {"label": "nay"}
    cast.load(project, [line("read", bot="no")])

    api("manager", "post", "markings/undo/", {"name": "bot"})
    own = Annotation.objects.filter(annotator__username="bot").values_list("item__key", "answer__label")
    assert (dict(own), Retest.objects.get().answer) == ({"read": "aye", "merged": "nay"}, {"label": "aye"})
    assert states(project) == dict.fromkeys(["read", "merged"], ("dispute", False, None))
    assert list(Prediction.objects.values_list("answer__label", flat=True)) == ["no"]


def test_undoing_the_import_that_brought_a_model(cast, command):
    project = cast.project()
    command("import", "study", rows=[line("a", p="yes")])
    command("import", "study", rows=[line("a", bot="yes")])
    command("mark-model", "study", "bot")
    with pytest.raises(CommandError, match="Undo that marking first"):
        command("undo-import", "study")
    command("mark-model", "study", "bot", "--undo")
    command("undo-import", "study")
    command("import", "study", "--model", "bot", rows=[line("a", bot="yes")])
    assert command("mark-model", "study", "--list") == "bot\tmodel\np\tperson\n"
    command("undo-import", "study")
    assert not Marking.objects.exists()
    command("mark-model", "study", "p")
    command("undo-import", "study")
    assert (states(project), Prediction.objects.count()) == ({}, 0)
    assert Event.objects.filter(action="model.marked").count() == 3


@pytest.mark.once
def test_an_import_takes_a_models_name_for_a_model_and_asks_only_in_doubt(cast, command):
    project, rows = cast.project(), [line("a", Claude="yes", **{"gpt-4o": "yes"})]
    assert command("import", "study", rows=rows) == "Added 1 item, 1 annotation, 1 prediction.\n"
    assert "“gpt-4o” is a model, so 1 answer is a prediction." in (report := Job.objects.get(name="import").details)
    assert "give the name with --person" in " ".join(report)
    assert (Prediction.objects.get().tagger, Final.objects.count()) == ("gpt-4o", 0)
    command("undo-import", "study")
    with pytest.raises(CommandError, match=r"(?s)“bo_gpt4” may be a model.*--model bo_gpt4.*--person bo_gpt4"):
        command("import", "study", rows=[line("a", bo_gpt4="yes")])
    with pytest.raises(JobRefused, match="--model names “gpt4”, but the file has no such annotator"):
        cast.load(project, rows, models=["gpt4"], people=["gpt-4o"])
    cast.load(project, rows, people=["gpt-4o"])
    assert "`doubleread mark-model`" in " ".join(cast.load(project, rows).details)
    with pytest.raises(JobRefused, match="has annotations here already"):
        cast.load(project, rows, models=["gpt-4o"])
    cast.load(project, [{"text": "B", "prediction": {"tagger": "ours", "label": "no"}}])
    with pytest.raises(JobRefused, match="“ours” may be a model"):
        cast.load(project, [line("c", ours="no")])


def test_which_names_are_plainly_a_models():
    models = "gpt-4o GPT4 ChatGPT claude-3-opus claude-sonnet-4 llama-3 meta/Llama3 gemini_flash gemma-2-9b mistral-v03"
    people = "Claude claude2 claude_01 claude-martin Gemma gemma1987 gemma-1987 Philip phi gpt o1 sophia-3 A3gpt4X"
    models += " llama-31 meta-llama/Meta-Llama-3-8B label_gpt4 gpt4_zeroshot Qwen/Qwen2.5-7B llama70b"
    either = "ana_after_gpt4 gpt4+ana gpt-4o-corrected claude-2 gemma-1 ana@openai.example"
    names = f"{models} {either} {people} llama99 llama1987".split()
    assert [name for name in names if looks_like_a_model(name)] == f"{models} {either}".split()
    assert [name for name in names if is_plainly_a_model(name)] == models.split()
