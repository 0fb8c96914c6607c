import uuid
from types import SimpleNamespace

import pytest

from apps.adjudication.models import Ruling
from apps.annotation.models import Annotation, Lease, Rework
from apps.archiving.services import set_archived
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.formats.gazetteer import EntryRow
from apps.gazetteer.models import IN_FORCE, Change, Entry
from apps.gazetteer.services.changes import save_entry
from apps.jobs import running
from apps.jobs.models import Job
from apps.labels import queries, rewriting, services
from apps.labels.editing import add_labels, set_retired
from apps.labels.models import Original
from apps.projects.models import Project
from apps.questions.answers import as_offered
from apps.questions.kinds.spans import Spans
from apps.questions.models import Label, Question
from apps.taggers.models import Prediction, Version
from tests.apps.growth import growth
from tests.apps.pages import Pages, counted, final_of, fresh, read_by
from workers.nlp.contract import ScoredAnswer
from workers.tasks import HANDLERS, predicting


class Labels(Pages):
    def __init__(self, cast, items=3, labels=("yes", "no", "maybe"), **options):
        super().__init__(cast, items, labels=labels, **options)
        self.as_manager = {"actor": cast.manager, "project": self.project}

    def label(self, name):
        return Label.objects.get(question=self.project.question, name=name)

    def rename(self, old, new):
        return services.rename_label(**self.as_manager, label_id=self.label(old).pk, name=new)

    def merge(self, old, new):
        return services.merge_labels(**self.as_manager, label_id=self.label(old).pk, into_id=self.label(new).pk)

    def undo(self, merge):
        return services.undo_merge(**self.as_manager, merge=merge)

    def retire(self, name, is_retired=True):
        set_retired(**self.as_manager, label_id=self.label(name).pk, is_retired=is_retired)

    def names(self):
        return Project.objects.get(pk=self.project.pk).question.label_names


def span(start, end, label):
    return {"start": start, "end": end, "label": label}


@pytest.mark.parametrize("old", ["yes", "1", "null", 'é "名" \\ %'])
def test_a_rename_reaches_every_stored_answer(cast, old):
    pages = Labels(cast, labels=(old, "no"))
    item, given = pages.answer("ann", old), {"label": old}
    pages.answer("ben", old)
    Annotation.objects.update(prelabel={**given, "score": 0.5})
    Lease.objects.update(prelabel=given, draft={**given, "decided": []})
    Ruling.objects.create(item=item, by=cast.judge, outcome="settled", answer=given, replaced=given)
    Prediction.objects.create(item=item, question=pages.project.question, answer=given, matches=[span(0, 1, old)])

    pages.post("manager", "labels-edit", pages.label(old), name="sure", description="No doubt")

    new = {"label": "sure"}
    assert list(Annotation.objects.values_list("answer", "prelabel")) == [(new, {**new, "score": 0.5})] * 2
    assert list(Lease.objects.values_list("prelabel", "draft")) == [(new, {**new, "decided": []})] * 2
    assert Ruling.objects.values_list("answer", "replaced").get() == (new, new)
    assert Prediction.objects.values_list("answer", "matches").get() == (new, [span(0, 1, "sure")])
    assert final_of(item) == (new, "unanimous") and Project.objects.get().label_changes
    assert pages.label("sure").description == "No doubt"


def test_open_pages_and_files_can_still_use_the_old_name(cast):
    pages = Labels(cast)
    disputed, held = pages.dispute(), pages.served("ann")
    pages.rename("yes", "sure")
    assert pages.post("ann", "submit", held, label="yes").status_code == 200
    assert pages.rule("judge", disputed, label="yes").status_code == 200
    cast.load(pages.project, [read_by("new", "YES", "sure")])
    assert counted(held) == {"ann": {"label": "sure"}}
    assert final_of(disputed)[0] == final_of(Item.objects.get(key="new"))[0] == {"label": "sure"}


def test_a_long_rename_is_a_job_that_carries_on_where_it_stopped(cast, monkeypatch):
    monkeypatch.setattr(services, "MOST_ITEMS_WITHOUT_A_JOB", 0)
    monkeypatch.setattr(rewriting, "ITEMS_PER_TRANSACTION", 1)
    pages = Labels(cast)
    items = [pages.answer("ann", "yes") for _ in range(3)]
    pages.rename("yes", "sure")

    def stop(*step):
        raise RuntimeError("power cut")

    running.run(Job.objects.get().pk, HANDLERS, stop)
    assert [counted(item)["ann"]["label"] for item in items] == ["sure", "yes", "yes"]
    assert "Finish it" in pages.get("manager", "labels").text
    assert ">sure</span>" in pages.get("manager", "item", items[2]).text
    with pytest.raises(Refused, match="still being updated"):
        pages.merge("no", "maybe")
    for _ in items:
        pages.answer("ben", "sure")
    assert [final_of(item) for item in items] == [({"label": "sure"}, "unanimous")] * 3
    with pytest.raises(Refused, match="still being updated"):
        set_archived(actor=cast.manager, project=pages.project, is_archived=True)

    pages.post("manager", "labels-finish")
    running.run(Job.objects.latest("pk").pk, HANDLERS)
    assert [final_of(item) for item in items] == [({"label": "sure"}, "unanimous")] * 3
    assert queries.unfinished(pages.project) is None


def test_a_merge_asks_first_ends_disputes_keeps_originals_and_can_be_undone(cast):
    pages = Labels(cast)
    item, no, yes = pages.dispute(), pages.label("no"), pages.label("yes")
    reach = pages.get("manager", "labels-merge", no, into=yes.pk).context["preview"]
    assert (reach["Items"], reach["Annotations"], reach["Disputes that become unanimous finals"]) == (1, 1, 1)
    assert fresh(item).state == "dispute"

    pages.post("manager", "labels-merge", no, into=yes.pk)
    assert final_of(item) == ({"label": "yes"}, "unanimous") and pages.names() == ["yes", "maybe"]
    assert "ben’s answer had been: no" in pages.get("manager", "item", item).text

    pages.post("manager", "labels-undo", queries.last_merge(pages.project))
    assert (fresh(item).state, counted(item)["ben"]) == ("dispute", {"label": "no"})
    assert pages.names() == ["yes", "no", "maybe"] and pages.label("yes").former_names == []


def test_undoing_leaves_a_final_that_was_ruled_on_since(cast):
    pages = Labels(cast)
    items = [pages.dispute(), pages.dispute()]
    for item in items:
        pages.rule("judge", item, label="no")
    merge = pages.merge("no", "yes")
    pages.rule("judge", fresh(items[1]), label="yes")
    pages.undo(merge)
    assert [final_of(item)[0]["label"] for item in items] == ["no", "yes"]


def test_merges_are_undone_latest_first_and_through_renames(cast):
    pages = Labels(cast, items=0, task="multilabel", labels="abcd")
    cast.load(pages.project, [read_by("x", ["a", "b", "c"], ["b", "d"])])
    first, second = pages.merge("a", "b"), pages.merge("c", "d")
    pages.rename("b", "a")
    assert final_of(Item.objects.get()) == ({"labels": ["a", "d"]}, "unanimous")
    with pytest.raises(Refused, match="latest first"):
        pages.undo(first)
    pages.undo(second)
    with pytest.raises(Refused, match="Rename it"):
        pages.undo(first)
    pages.rename("a", "z")
    pages.undo(first)
    assert counted(Item.objects.get()) == {"reader0": {"labels": ["a", "c", "z"]}, "reader1": {"labels": ["d", "z"]}}
    Item.objects.all().delete()
    assert not Original.objects.exists()


def test_spans_entries_and_an_older_tagger_follow_a_rename_and_a_merge(cast, monkeypatch):
    pages = Labels(cast, items=0, task="spans", labels=("LOC", "GPE"))
    spans = [span(0, 4, "GPE"), span(0, 4, "LOC")]
    cast.load(pages.project, [{"text": "Oslo and Rome", "annotations": [{"annotator": "x", "spans": spans}]}])
    for row in (("Oslo", "GPE", "always"), ("Oslo", "LOC", "hint"), ("Rome", "GPE", "never")):
        save_entry(**pages.as_manager, row=EntryRow(*row, ""))
    job = Job.objects.create(**pages.as_manager, state="done")
    made = {"number": 1, "key": uuid.uuid4(), "tagger": "tybert", "seed": 0, "learned_from": 0}
    scores = {"labels": [{"label": "LOC"}], "tables": [{"title": "LOC against the rest"}]}
    Version.objects.create(
        project=pages.project, question=pages.project.question, job=job, types=["LOC", "GPE"], scores=scores, **made
    )

    def entries():
        return set(Entry.objects.filter(IN_FORCE).values_list("text", "label", "state"))

    merge = pages.merge("GPE", "LOC")
    pages.rename("LOC", "Place")
    version = Version.objects.get()
    assert Annotation.objects.get().answer == {"spans": [span(0, 4, "Place")]}
    assert entries() == {("Oslo", "Place", "hint"), ("Rome", "Place", "never")}
    assert Change.objects.filter(title="Saved “Oslo: Place” as hint").exists()
    assert version.types == ["Place"] and "LOC" not in str(version.scores)

    def old_tagger(examples):
        assert {"LOC", "GPE"} <= {match.pattern.label for match in examples[0].matches}
        return [ScoredAnswer({"spans": [span(0, 4, "LOC"), span(5, 8, "MISC")]}, 0.9)]

    monkeypatch.setattr(predicting, "loaded", lambda key: SimpleNamespace(predict=old_tagger))
    assert predicting.current(version, list(Item.objects.all()))[0][0].answer == {"spans": [span(0, 4, "Place")]}

    pages.undo(merge)
    assert Annotation.objects.get().answer == {"spans": [span(0, 4, "GPE"), span(0, 4, "Place")]}
    assert entries() == {("Oslo", "GPE", "always"), ("Oslo", "Place", "hint"), ("Rome", "GPE", "never")}
    assert Version.objects.get().types == ["Place", "GPE"]


def test_a_retired_label_stays_on_answers_and_is_offered_only_once_brought_back(cast):
    pages = Labels(cast)
    item = pages.dispute()
    pages.retire("no")
    assert counted(item)["ben"] == {"label": "no"}
    assert 'value="no"' not in pages.get("cat", "label").text + pages.get("judge", "adjudicate-item", item).text
    assert pages.post("cat", "submit", pages.served("cat"), label="no").status_code == 409
    assert as_offered({"label": "no"}, pages.project.question) is None
    assert Spans(Question(key="spans")).without({"spans": [span(0, 1, "no")]}, {"no"}) == {"spans": []}
    pages.post("manager", "labels-retire", pages.label("no"), back="")
    assert 'value="no"' in pages.get("cat", "label").text


@pytest.mark.parametrize(
    ("task", "fixed", "other"), [("address", "address", "reference"), ("rhetoric", "none", "sport")]
)
def test_labels_that_code_relies_on_stay_as_they_are(cast, task, fixed, other):
    pages = Labels(cast, items=0, task=task, labels=())
    for change in (lambda: pages.rename(fixed, "x"), lambda: pages.merge(fixed, other), lambda: pages.retire(fixed)):
        with pytest.raises(Refused, match="cannot be renamed, retired or merged away"):
            change()
    pages.post("manager", "labels-edit", pages.label(fixed), name=fixed, description="Reworded")
    assert pages.label(fixed).description == "Reworded"


def test_changes_that_would_confuse_labels_are_refused(cast):
    pages = Labels(cast, items=0, labels=("1", "2"), scale="interval")
    pages.rename("2", "3")
    pages.retire("3")
    for change, reason in (
        (lambda: pages.rename("1", "3.0"), "merge them"),
        (lambda: pages.rename("1", "2"), "former name"),
        (lambda: add_labels(**pages.as_manager, names=["2"]), "former name"),
        (lambda: pages.rename("1", "one"), "not a number"),
        (lambda: pages.merge("1", "1"), "another label"),
        (lambda: pages.merge("1", "3"), "is retired"),
        (lambda: pages.retire("1"), "only label on offer"),
    ):
        with pytest.raises(Refused, match=reason):
            change()
    Job.objects.create(**pages.as_manager, title="Import", queue="files")
    with pytest.raises(Refused, match="The job “Import”"):
        pages.rename("1", "0")


def test_a_label_is_sent_to_any_place_from_its_page(cast):
    pages = Labels(cast, items=0)
    pages.post("manager", "labels-edit", pages.label("maybe"), name="maybe", place=1)
    assert pages.names() == ["maybe", "yes", "no"]


def test_labels_are_added_all_or_none_and_moved_once(cast):
    pages = Labels(cast, items=0)
    assert pages.post("manager", "labels", names="never\n" + "x" * 201).context["form"].errors
    pages.post("manager", "labels", names="often")
    for _ in range(2):
        pages.post("manager", "labels-move", pages.label("often"), place=2)
    assert (pages.names(), Project.objects.get().label_changes) == (["yes", "no", "often", "maybe"], 1)


def test_the_history_names_purposes_revisions_and_work_sent_back(cast):
    pages = Labels(cast)
    item = pages.dispute()
    Annotation.objects.filter(annotator=cast.ann).update(purpose="gold", guidelines=4)
    Rework.objects.create(project=pages.project, item=item, annotator=cast.ben, by=cast.judge, comment="Look again")
    page = pages.get("manager", "item", item).text
    assert all(words in page for words in ("against gold", "revision 4", "sent ben’s answer back", "Look again"))


def test_a_second_tab_neither_takes_a_rename_back_nor_meets_an_error_page_after_a_merge(cast):
    pages = Pages(cast, labels=("yes", "no", "maybe"))
    yes, no, _ = pages.project.question.label_list
    based_on = pages.get("manager", "labels-edit", yes).context["form"].based_on
    pages.post("manager", "labels-edit", yes, name="aye", place=1, based_on=based_on)
    page = pages.post("manager", "labels-edit", yes, name="yes", description="Sure", place=1, based_on=based_on)
    assert "Not saved" in page.text and Label.objects.get(pk=yes.pk).name == "aye"
    replies = [pages.post("manager", "labels-merge", yes, into=no.pk) for _ in range(2)]
    assert "has already merged “aye” into “no”" in replies[1].text


def test_adding_ten_times_the_labels_is_ten_times_the_work(cast):
    def adding(count):
        pages = Pages(cast, items=0, slug=f"many-{count}", labels=[f"old {n}" for n in range(count)])
        pages.get("manager", "labels")
        return lambda: pages.post("manager", "labels", names="\n".join(f"new {n}" for n in range(count)))

    assert growth(adding, 20) < 12
