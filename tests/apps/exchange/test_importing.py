import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from apps.annotation.models import Annotation, Flag
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.jobs import running
from apps.jobs.models import Job
from apps.people.models import User
from apps.questions.models import Label
from workers.tasks import HANDLERS

GOOD = {"id": "1", "text": "Fine", "annotations": [{"annotator": "stranger", "label": "new"}]}


def read(**answers):
    return [{"annotator": name, "label": label} for name, label in answers.items()]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ({"id": "2"}, "text"),
        ({"text": "Hi", "mention": {"start": 0, "end": 9}}, "mention"),
        ({"text": "Hi", "final": {"labels": ["new"]}}, "takes “label”"),
        ({"id": "1", "text": "Other"}, "on line 1 too, with another text"),
    ],
)
def test_a_bad_row_is_named_with_its_line_and_nothing_at_all_is_imported(cast, bad, cause):
    project = cast.project(labels=())
    with pytest.raises(running.JobRefused, match="Nothing was imported") as refusal:
        cast.load(project, [GOOD, bad])
    [line] = refusal.value.details
    assert line.startswith("line 2: ") and cause in line
    assert not (Item.objects.exists() or Label.objects.exists() or User.objects.filter(kind="placeholder").exists())


def test_a_file_with_no_items_is_refused(cast):
    with pytest.raises(Refused, match=r"Nothing was imported.*empty"):
        cast.load(cast.project(), "\n")


def test_a_skipped_row_is_listed_and_leaves_no_label_or_placeholder(cast):
    project = cast.project(labels=())
    bad = {"id": "1", "text": "Other", "annotations": read(ghost="unwanted")}
    outcome = cast.load(project, [GOOD, bad], skip_bad=True)
    assert outcome.message == "Added 1 item, 1 annotation. Skipped 1 bad row."
    assert outcome.details[-1].startswith("line 2: ")
    assert project.question.label_names == ["new"]
    placeholder = User.objects.get(kind="placeholder")
    assert (placeholder.username, placeholder.is_active, placeholder.has_usable_password()) == (
        "stranger",
        False,
        False,
    )


def test_the_page_lists_bad_rows_and_offers_to_import_the_rest(cast):
    cast.project()
    client, url = cast.client(cast.manager), reverse("import", args=["study"])
    client.post(client.post(url, {"file": SimpleUploadedFile("a.csv", b"text,label\nOne,yes\nTwo,perhaps\n")}).url)
    assert "No worker is running" in client.get(url).text
    job = Job.objects.get()
    running.run(job.pk, HANDLERS)
    page = client.get(url).text
    assert "line 3: “perhaps” is not one of" in page and "Import the other 1" in page
    assert not Item.objects.exists()
    client.post(reverse("retry-job", args=["study", job.pk]), {"remedy": "yes"})
    running.run(job.pk, HANDLERS)
    assert Item.objects.get().text == "One"
    assert "Skipped 1 bad row" in client.get(url).text


@pytest.mark.parametrize(
    ("content", "items"),
    [
        ("Same\nSame\nOther\n", 3),
        ("id,text,label\n1,Same,yes\n2,Same,no\n", 2),
        ("text,annotator,label\nSame,a,yes\nSame,b,no\nOther,a,no\n", 2),
        ([{"text": "Hi", "prediction": {"label": "no"}, "comments": [{"by": "a", "text": "?", "flag": "open"}]}], 1),
    ],
)
def test_importing_a_file_twice_adds_nothing(cast, content, items):
    project = cast.project()
    cast.load(project, content)
    flags = Flag.objects.count()
    assert cast.load(project, content).message == "Added nothing."
    assert (Item.objects.count(), Flag.objects.count()) == (items, flags)


def test_an_id_that_the_project_has_cannot_bring_another_text(cast):
    project = cast.project()
    cast.load(project, [{"id": "1", "text": "First"}])
    with pytest.raises(running.JobRefused) as refusal:
        cast.load(project, [{"id": "1", "text": "Second"}])
    assert "already has an item “1”, with another text" in refusal.value.details[0]


def test_each_item_stands_where_its_answers_put_it(cast):
    rows = {
        "new": {},
        "once": {"annotations": read(a="yes")},
        "thrice": {"annotations": read(a="yes", b="yes", c="yes")},
        "split": {"annotations": read(a="yes", b="yes", c="no")},
        "bare": {"label": "no"},
        "guessed": {"prediction": {"tagger": "t", "label": "no", "score": 1}},
    }
    cast.load(cast.project(), [{"id": key, "text": "Same", **row} for key, row in rows.items()])
    assert list(Item.objects.order_by("pk").values_list("state", "final__source")) == [
        ("new", None),
        ("partial", None),
        ("final", "unanimous"),
        ("dispute", None),
        ("final", "imported"),
        ("new", None),
    ]


def test_a_later_file_adds_readings_and_overwrites_none(cast):
    project, item = cast.project(), {"id": "1", "text": "Hi"}
    cast.load(project, [item | {"annotations": read(ann="yes")}])
    outcome = cast.load(project, [item | {"annotations": read(ann="no", ben="yes")}], differing="keep")
    assert "answers left out, differing from those stored: 1" in outcome.details
    assert Annotation.objects.get(annotator=cast.ann).answer == Final.objects.get().answer == {"label": "yes"}


def test_a_later_file_adds_its_flags_and_says_that_it_left_its_adjudications(cast):
    project, item = cast.project(), {"id": "1", "text": "Hi"}
    cast.load(project, [item])
    flag = {"by": "ann", "text": "Spam?", "flag": "open"}
    outcome = cast.load(project, [item | {"comments": [flag], "adjudication": {"by": "judge", "outcome": "discarded"}}])
    assert Flag.objects.get().text == "Spam?"
    assert "adjudications left out, on items that were there already: 1" in outcome.details


def test_answers_can_be_ignored_to_label_a_file_afresh(cast):
    cast.load(cast.project(), "text,label\nHi,unknown\n", ignore_answers=True)
    assert Item.objects.get().state == "new"


def test_a_sample_depends_on_its_seed_and_not_on_the_order_of_the_file(cast):
    rows = [{"id": str(n), "text": "Hi"} for n in range(100)]

    def drawn(slug, rows, seed):
        project = cast.project(slug=slug)
        cast.load(project, rows, sample=10, seed=seed)
        return set(Item.objects.filter(project=project).values_list("key", flat=True))

    first = drawn("a", rows, 1)
    assert len(first) == 10
    assert first == drawn("b", rows[::-1], 1) != drawn("c", rows, 2)
