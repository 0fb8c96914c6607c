"""With a tiny random model, whose own answers mean nothing: `always` and `never` make the outcomes certain."""

import pytest
import torch

from apps.annotation.models import Annotation, Exposure
from apps.corpus.models import Final, Item
from apps.gazetteer import inbox, lookup
from apps.gazetteer.models import Change, Entry
from apps.gazetteer.services.harvesting import harvest
from apps.jobs.models import Job
from apps.projects.models import Member, Project
from apps.taggers import services as taggers
from apps.taggers.catalogue import STOCK_NER
from apps.taggers.models import Prediction, Version
from tests.apps.gazetteer.conftest import in_force
from tests.apps.marked_spans import final, spans_of
from tests.apps.working import work
from workers.tasks import gazetteer, predicting

VASA = {"start": 0, "end": 4, "label": "SHIP"}
ENTRY = {"text": "Vasa", "label": "SHIP", "mode": "always"}


@pytest.fixture
def judge(cast):
    return cast.client(cast.judge)


def outcome(client, route, data):
    """Post, let the worker work, and fetch what the page is waiting for."""
    job = client.post(f"/p/study/gazetteer/{route}/", data).context["job"]
    work()
    return client.get(f"/p/study/gazetteer/outcome/{job.pk}/")


def predictions():
    return {each.item.text: (each.answer["spans"], each.score, each.matches) for each in Prediction.objects.all()}


def test_a_preview_runs_the_model_and_saves_nothing(cast, project, train, enter, judge):
    cast.load(project, [final("[Vasa|SHIP]"), final("[Vasa|SHIP] !"), final("Vasa ?"), {"text": "Vasa ."}])
    for text in ("Vasa", "!", "?", "."):
        enter(text, "", "never")
    train()
    before, entries = predictions(), in_force()
    page = outcome(judge, "preview", {**ENTRY, "replaces": Entry.objects.get(text="Vasa", state="never").pk})
    assert page.context["counts"] == {"fixed": 2, "broken": 1, "changed": 1, "still_wrong": 0, "same": 0}
    assert (predictions(), in_force()) == (before, entries)


def test_saving_retags_only_the_items_with_the_name_and_changes_no_weight_or_answer(
    cast, project, train, judge, monkeypatch
):
    read = {"text": "Vasa is here", "annotations": [{"annotator": "a1", "spans": []}]}
    cast.load(project, [final("[Vasa|SHIP] sank"), read, {"text": "Vasamuseet and vasa"}, {"text": "sam is here"}])
    train()
    version = Version.objects.get()

    def untouchable():
        weights = predicting.loaded(version.key).network.state_dict()
        files = {file.name: file.read_bytes() for file in version.folder.iterdir()}
        return (
            {name: each.clone() for name, each in weights.items()},
            files,
            list(Annotation.objects.values()),
            list(Final.objects.values()),
        )

    weights, *rest = untouchable()
    tagged, predict = [], predicting.predict
    monkeypatch.setattr(predicting, "predict", lambda v, items, m: tagged.extend(items) or predict(v, items, m))
    outcome(judge, "entries/save", ENTRY)

    assert sorted(item.text for item in tagged) == ["Vasa is here", "Vasa sank"]
    spans, _, matches = predictions()["Vasa is here"]
    assert VASA in spans
    assert [(match["key"], match["mode"], match["by_person"]) for match in matches] == [("Vasa", "always", True)]
    weights_now, *rest_now = untouchable()
    assert rest_now == rest
    assert all(torch.equal(weights[name], weights_now[name]) for name in weights_now)

    outcome(judge, f"history/{Change.objects.latest('pk').pk}/revert", {})
    assert VASA not in predictions()["Vasa is here"][0]


def test_a_common_name_is_finished_by_another_worker(cast, project, train, judge, monkeypatch):
    monkeypatch.setattr(gazetteer, "_RETAGGED_HERE", 2)
    cast.load(project, [{"text": f"Vasa {n}"} for n in range(5)])
    train("ner", epochs=0)
    page = outcome(judge, "entries/save", ENTRY).text
    rest = Job.objects.get(name="retag-rest")
    assert rest.queue == "models" and "have been re-tagged" in page and "being re-tagged" not in page
    for state, words in (("running", "are being re-tagged"), ("cancelled", "were not all re-tagged")):
        Job.objects.filter(pk=rest.pk).update(state=state)
        page = judge.get(f"/p/study/gazetteer/outcome/{rest.pk}/").text
        assert words in page and ("hx-get" in page) == (state == "running")
    assert [VASA in spans for spans, _, _ in predictions().values()] == [True] * 5


def test_someone_who_also_labels_is_shown_no_prediction_on_an_item_that_is_not_final(cast, project, train, judge):
    Member.objects.create(project=project, user=cast.judge, role="annotator")
    cast.load(project, [final("[Vasa|SHIP] sank"), {"text": "Vasa floats"}])
    train("ner", epochs=0)
    for route in ("preview", "entries/save"):
        page = outcome(judge, route, ENTRY).text
        assert "sank" in page and "floats" not in page and "1 item that is not final is neither shown" in page
    unread = Item.objects.get(text="Vasa floats")
    assert "floats" not in judge.get("/p/study/gazetteer/try/", {"item": unread.pk}).text
    assert list(Exposure.objects.values_list("item__text", flat=True)) == ["Vasa sank"]
    assert "floats" in outcome(cast.client(cast.manager), "preview", ENTRY).text


def test_prelabelling_catches_up_with_the_gazetteer_and_redoes_nothing_else(cast, project, train, enter):
    cast.load(project, [{"text": "Vasa sank"}, {"text": "sam is here"}])
    train()
    enter("Vasa", "SHIP", "always")
    taggers.start_prelabelling(actor=cast.manager, project=project)
    assert work().message.startswith("Pre-labelled 1 item ")
    assert VASA in predictions()["Vasa sank"][0]


def test_an_item_is_never_given_the_hint_that_only_its_own_final_supplied(cast, project, train):
    cast.load(project, [final("[Ann|PER] in [Oslo|LOC]"), final("to [Oslo|LOC]"), {"text": "Ann again"}])
    train()
    harvest(actor=cast.judge, project=project)
    matches = lookup.matches(Version.objects.get(), list(Item.objects.order_by("pk")))
    assert [[match.pattern.key for match in each] for each in matches] == [["Oslo"], ["Oslo"], ["Ann"]]


def test_a_hint_for_an_untaught_type_is_explained(cast, project, train, judge):
    cast.load(project, [{"text": "Vasa sank"}])
    assert "was not trained on SHIP" in train().details[0]
    assert "was not trained on SHIP" in outcome(judge, "preview", {**ENTRY, "mode": "hint"}).context["idle"]


def test_a_hint_is_said_to_be_overruled_only_where_the_tagger_does_not_follow_it(cast, project, judge):
    cast.load(project, [final("[Vasa II|SHIP]"), final("[Vasa|SHIP] sank")])
    items, row = Item.objects.order_by("pk"), {**ENTRY, "mode": "hint"}
    rows = [
        {"item": item.pk, "text": None, "before": spans, "after": spans, "matches": []}
        for item, spans in zip(items, ([VASA], []), strict=True)
    ]
    done = {"state": "done", "arguments": {"row": row}, "result": {"keys": ["Vasa"], "rows": rows, "found": 2}}
    job = Job.objects.create(project=project, actor=cast.judge, name="preview", queue="previews", **done)
    page = judge.get(f"/p/study/gazetteer/outcome/{job.pk}/").text
    assert "2 still wrong" in page and "overrules the hint in 1 item." in page


@pytest.mark.parametrize(("before", "after", "is_warned"), [([VASA], [], True), ([], [VASA], False)])
def test_an_entry_that_breaks_more_than_it_fixes_is_warned_of(cast, project, judge, before, after, is_warned):
    cast.load(project, [final("[Vasa|SHIP] sank")])
    rows = [{"item": Item.objects.get().pk, "text": None, "before": before, "after": after, "matches": []}]
    done = {"state": "done", "arguments": {"row": ENTRY}, "result": {"keys": ["Vasa"], "rows": rows, "found": 1}}
    job = Job.objects.create(project=project, actor=cast.judge, name="preview", queue="previews", **done)
    assert ("breaks more than it fixes" in judge.get(f"/p/study/gazetteer/outcome/{job.pk}/").text) == is_warned


def test_the_inbox_ranks_errors_against_finals_and_corrected_prelabels(cast, project, train, enter):
    project.unassisted_percent = 0
    cast.load(project, [final("[Oslo|LOC] in May"), final("to [Oslo|LOC]"), final("[Vasa|SHIP]"), {"text": "at Oslo"}])
    train()
    for marked in ("Oslo in [May|PER]", "to [Oslo|PER]", "Vasa", "at Oslo"):
        Prediction.objects.filter(item__text=final(marked)["text"]).update(answer={"spans": spans_of(marked)})
    cast.label_next(cast.ann, project, spans=spans_of("at [Oslo|LOC]"))

    def listed(blind=False):
        return [
            (g.text, dict(g.kinds), g.label, g.mode) for g in inbox.inbox(Version.objects.get(), blind=blind).groups
        ]

    assert listed() == [
        ("Oslo", {"missed": 2, "wrong label": 1}, "LOC", "hint"),
        ("May", {"spurious": 1}, "", "never"),
        ("Vasa", {"missed": 1}, "SHIP", "always"),
    ]
    assert listed(blind=True)[0][1] == {"missed": 1, "wrong label": 1}
    enter("Oslo", "LOC")
    assert listed()[0][3] == "always"


def test_a_pasted_sentence_is_tagged_with_its_evidence_and_stays_text(cast, project, train, enter, judge):
    cast.load(project, [{"text": "sam is here"}])
    train("ner", epochs=0)
    enter("<b>Vasa", "SHIP", "always")
    page = outcome(judge, "try/tag", {"sentence": "<b>Vasa <script> <b>Vasa"})
    [(_, [sentence])] = page.context["groups"]
    assert [(row["name"], each["mode"]) for row in sentence.evidence for each in row["entries"]] == [
        ("<b>Vasa", "always")
    ]
    for content in (page.text, *(judge.get(f"/p/study/gazetteer/{route}/").text for route in ("entries", "history"))):
        assert "&lt;b&gt;Vasa" in content
        assert "<b>" not in content


def test_an_adjudicator_trains_the_first_tagger_once_no_annotator_would_see_its_prelabels(
    cast, project, judge, tiny_ner
):
    def press():
        return judge.post("/p/study/gazetteer/train/", headers={"HX-Request": "true"})

    cast.load(project, [final("[Vasa|SHIP]"), {"text": "Vasa sank"}])
    assert "Train TyBERT" not in judge.get("/p/study/gazetteer/").text
    assert "only a manager" in press().text
    for who in (cast.ann, cast.ben):
        cast.label_next(who, project, spans=[VASA])
    assert "Train TyBERT" in judge.get("/p/study/gazetteer/").text
    assert [press().status_code for _ in range(2)] == [302, 302]
    job = Job.objects.get(name="train")
    assert (job.arguments["recipe"]["tagger"], job.arguments["recipe"]["base"]) == ("tybert", STOCK_NER)
    job.arguments["recipe"]["base"] = str(tiny_ner)
    job.arguments["recipe"]["settings"] |= {"epochs": 1, "batch_size": 256}
    job.save()
    assert work().state == "done"
    for _ in range(2):
        assert judge.get("/p/study/gazetteer/").context["inbox"].checked == 2
    assert Job.objects.filter(name="try").count() == 1  # the worker is warmed up once
    assert "has a tagger already" in press().text


def test_a_project_without_labels_takes_a_stock_models_types(cast, tiny_ner, project):
    bare = cast.project("spans", (), slug="bare")
    cast.load(bare, [{"text": "sam is here"}])
    taggers.start_prelabelling(actor=cast.manager, project=bare, tagger="ner", base=str(tiny_ner))
    assert work().state == "done"
    assert sorted(Project.objects.get(slug="bare").question.label_names) == ["LOC", "PER"]


def test_a_training_keeps_its_loss_curve_and_versions_can_be_compared(cast, project, train):
    cast.load(project, [final(f"[sam|PER] is {n}") for n in range(120)])
    train("ner", epochs=2)
    train("ner", epochs=0)
    client = cast.client(cast.manager)
    assert "Training loss" in client.get("/p/study/taggers/1/").text
    first, second = client.get("/p/study/taggers/compare/").context["versions"]
    assert (first.scores["measure"], first.scores["lookup"], second.learned_from) == ("F1", 1.0, 0)
    assert first.learned_from + first.scores["n"] == 120
