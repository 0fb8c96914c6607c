"""Importing again finds the stored items and updates them, or asks. Whatever it changes can be undone."""

import random

import pytest
from django.urls import reverse

from apps.agreement import breakdowns
from apps.agreement.snapshot import Snapshot
from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Item, Person
from apps.jobs import pacing
from apps.jobs.services import cancel, retry
from apps.projects.models import Project
from tests.apps.exchange.test_undoing import everything, finished
from tests.misread.study import FIRST, LONG, Study, finals, table, values


@pytest.fixture
def study(cast):
    return Study(cast)


def test_one_more_column_is_gained_and_can_be_undone(study):
    study.add(FIRST)
    before, lines = everything(), FIRST.splitlines()
    job = study.add("".join(f"{line},{mood}\n" for line, mood in zip(lines, ["mood", *"abcd"], strict=True)))
    assert job.message == "Added 4 metadata values." and "items that gained “mood”: 4" in job.details
    assert values("mood") == [*"abcd"]
    assert study.undo(job) == "Removed 4 metadata values."
    assert everything() == before


@pytest.mark.parametrize("with_ids", [False, True])
def test_a_corrected_value_is_updated_counted_and_can_be_undone(study, with_ids):
    lines = FIRST.splitlines(keepends=True)
    first = "".join(f"{n or 'id'},{line}" for n, line in enumerate(lines)) if with_ids else FIRST
    study.add(first)
    before, corrected = everything(), first.replace("blog,2022", "news,2022")
    job = study.add(corrected)
    assert job.message == "Corrected 1 metadata value." and "values corrected in “site”: 1" in job.details
    assert values("site") == ["forum", "forum", "news", "blog"]
    assert study.add(corrected).message == "Added nothing."
    page = study.cast.client(study.cast.manager).get(reverse("import-undo", args=["study", job.pk])).text
    assert "Its corrections to site" in page
    assert study.undo(job) == "Restored 1 metadata value."
    assert everything() == before


@pytest.mark.parametrize("seed", range(3))
def test_a_file_finds_its_items_however_it_is_reordered_extended_and_corrected(study, seed):
    chance = random.Random(seed)
    texts = [chance.choice(["Thanks!", "OK", f"Text {n}", LONG.format(n), LONG.format(n)]) for n in range(40)]
    rows = [[text, f"u{n}", chance.choice("ab"), chance.choice(["yes", "no"])] for n, text in enumerate(texts)]
    study.add(table("text,post,site,label", rows[:30]))
    for row in chance.sample(rows[:30], 3):
        row[2] = "c"
    job = study.add(table("text,post,site,label", chance.sample(rows, 40)))
    assert job.message == "Added 10 items, 10 finals. Corrected 3 metadata values."
    stored = Item.objects.values_list("text", "meta", "final__answer")
    assert sorted([text, meta["post"], meta["site"], final["label"]] for text, meta, final in stored) == sorted(rows)
    assert study.add(table("text,site,label", [[text, *rest] for text, _, *rest in rows])).message == "Added nothing."
    assert study.add(table("text,label", [[row[0], row[3]] for row in rows[::-1]])).message == "Added nothing."


def test_the_ids_that_the_first_release_derived_still_find_their_items(study):
    for key, site in (("0e1ebd7a0b4ab5a1", "forum"), ("5b0c7f3e9d21aa04", "blog")):
        Item.objects.create(project=study.project, key=key, text="Thanks!", meta={"site": site})
    study.add("text,site,mood\nThanks!,blog,b\nThanks!,forum,a\n")
    assert values("mood") == ["a", "b"]


def test_mentions_are_found_again(cast):
    study = Study(cast, task="address", labels=())
    Person.objects.bulk_create(Person(project=study.project, name=name) for name in ("Mira", "Jo"))
    study.add("text,site\nMira and Jo came.,forum\nAsk Jo.,blog\n")
    study.add("text,site,mood\nAsk Jo.,news,b\nMira and Jo came.,forum,a\n")
    assert (values("mood"), values("site")) == (["a", "a", "b"], ["forum", "forum", "news"])


@pytest.mark.parametrize(
    ("header", "rows", "options"),
    [
        ("text,c1,c2,site", ["Hi,yes,no,a", "Bye,no,no,b"], {"annotator_columns": ["c1", "c2"]}),
        ("text,annotator,label,site", ["Hi,c1,yes,a", "Hi,c2,no,a", "Bye,c1,no,b", "Bye,c2,no,b"], {}),
    ],
)
def test_answer_files_are_corrected_without_doubling(study, header, rows, options):
    study.add("\n".join([header, *rows]), **options)
    job = study.add("\n".join([f"{header},mood", *(f"{row.replace(',b', ',c')},m" for row in rows[::-1])]), **options)
    assert job.message == "Added 2 metadata values. Corrected 1 metadata value."
    assert (values("site"), Annotation.objects.count()) == (["a", "c"], 4)


def test_a_second_batch_leaves_the_first_as_it_was(study):
    study.add(table("text,post", [[LONG.format(1), "a"], [LONG.format(2), "b"], ["Thanks!", "c"]]))
    second = table("text,post", [[LONG.format(3), "d"], ["Thanks!", "e"], [LONG.format(4), "f"]])
    assert study.add(second).message == "Added 3 items."
    assert study.add(second).message == "Added nothing."
    assert study.add(second.replace('"e"', '"g"')).message == "Corrected 1 metadata value."
    assert values("post") == [*"abcdgf"]


def test_a_second_batch_of_answers_does_not_join_a_text_that_recurs(study):
    def batch(*rows):
        return table("text,thread,annotator,label", [[*row[:2], by, row[2]] for row in rows for by in ("c1", "c2")])

    study.add(batch([LONG.format(1), 1, "yes"], [LONG.format(2), 2, "no"], ["Thanks!", 3, "yes"]))
    second = batch([LONG.format(3), 4, "yes"], [LONG.format(4), 5, "no"], ["Thanks!", 6, "no"])
    assert study.add(second).message == "Added 3 items, 6 annotations, 3 finals."
    assert study.add(second).message == "Added nothing."
    assert finals() == ["yes", "no", "yes", "yes", "no", "no"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("text,post\nThanks!,a\nOK,b\n", "text,post\nThanks!,c\nOK,d\n"),
        (
            table("text,post", [[LONG.format(n), "a"] for n in (1, 2)]),
            table("text,post", [[LONG.format(n), "c"] for n in (1, 2)]),
        ),
    ],
)
def test_where_the_content_cannot_tell_it_asks_and_either_answer_is_right(study, first, second):
    study.add(first)
    had = values("post")
    question, [same, new] = study.ask(second)
    assert "2 rows have the text of a stored item, the first on line 2" in question
    job = study.add(second, **same)
    now = values("post")
    assert len(now) == 2 and now[0] == "c"
    study.undo(job)
    study.add(second, **new)
    assert values("post") == had + now
    assert study.add(second, **new).message == study.add(second).message == "Added nothing."


def test_short_texts_that_overlap_in_part_are_not_doubled_unasked(study):
    study.add(table("text,site", [[f"Text {n}", "a"] for n in range(10)]))
    content = table("text,mood", [[f"Text {n}", "b"] for n in range(7, 17)])
    _, [same, _] = study.ask(content)
    assert study.add(content, **same).message == "Added 7 items."


def test_a_file_that_has_gained_ids_asks(study):
    study.add("text,site\nOne,a\nTwo,b\n")
    content = "id,text,site\n1,One,a\n2,Two,c\n"
    _, [same, new] = study.ask(content)
    study.undo(study.add(content, **new))
    assert "ids left out, since their items have others: 2" in study.add(content, **same).details
    assert values("site") == ["a", "c"]


@pytest.mark.parametrize("has_texts_first", [False, True])
def test_a_coders_own_notes_are_no_correction(study, has_texts_first):
    def sheet(name, note):
        return f"id,text,annotator,label,notes\n1,One,{name},yes,{note}\n"

    study.add("id,text,notes\n1,One,first\n" if has_texts_first else sheet("c1", "first"))
    study.add(sheet("c2", "second"))
    assert study.add(sheet("c2", "second")).message == "Added nothing."
    assert values("notes") == ["first"]
    study.add("id,text,notes\n1,One,mended\n" if has_texts_first else sheet("c1", "mended"))
    assert values("notes") == ["mended"]


def test_corrections_are_undone_latest_first_even_after_labelling(study, cast):
    study.add("id,text,site\n1,One,a\n")
    second, third = (study.add(f"id,text,site\n1,One,{site}\n") for site in "bc")
    cast.label_next(cast.ann, study.project, label="yes")
    with pytest.raises(Refused, match="Undo that one first"):
        study.undo(second)
    study.undo(third)
    assert values("site") == ["b"]
    study.undo(second)
    assert (values("site"), Annotation.objects.count(), Item.objects.get().state) == (["a"], 1, "partial")


def test_a_correction_that_annotators_saw_stays(study, cast):
    study.add("id,text,site\n1,One,a\n")
    job = study.add("id,text,site\n1,One,b\n")
    Project.objects.update(shown_meta=["site"])
    cast.label_next(cast.ann, study.project, label="yes")
    with pytest.raises(Refused, match="ann has answered"):
        study.undo(job)


def test_agreement_by_group_follows_a_correction(study):
    def groups():
        return {each.name: each.items for each in breakdowns.by_group(Snapshot(study.project), "site")}

    content = "id,text,c1,c2,site\n1,One,yes,no,a\n2,Two,no,no,b\n"
    study.add(content, annotator_columns=["c1", "c2"])
    assert groups() == {"a": 1, "b": 1}
    study.add(content.replace(",b", ",a"), annotator_columns=["c1", "c2"])
    assert groups() == {"a": 2}


def test_a_resumed_job_reports_and_undoes_all_of_its_runs(study, monkeypatch):
    monkeypatch.setattr(pacing, "BATCH_WHEN_IDLE", 4)
    rows = [[LONG.format(n), n] for n in range(12)]
    study.add(table("text,post", rows[::2]))
    before = everything()
    job = study.start(table("text,post", [[text, f"u{n}"] for text, n in rows]))

    def stop(done, total, message):
        if (message, done) == ("Saving items", 4):
            cancel(actor=study.cast.manager, job=job)

    finished(job, stop)
    assert 6 < Item.objects.count() < 12
    retry(actor=study.cast.manager, job=job)
    assert finished(job).message == "Added 6 items. Corrected 6 metadata values."
    assert "items that were there already: 6" in job.details
    assert study.undo(job) == "Removed 6 items, and restored 6 metadata values."
    assert everything() == before


def test_ids_that_look_derived_are_distinct_items(study):
    for batch in "ab":
        study.add(f"id,text\n{batch * 15}1,One\n{batch * 15}2,Two\n")
    assert Item.objects.count() == 4


def test_a_row_without_an_id_does_not_take_the_item_that_another_row_names(study):
    study.add("id,text\n1,Thanks!\n,Thanks!\n")
    study.add("id,text,site\n1,Thanks!,forum\n,Thanks!,blog\n")
    assert values("site") == ["forum", "blog"]
