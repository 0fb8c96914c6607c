import pytest
from django.urls import reverse

from apps.agreement.report import overall
from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Item
from apps.labels.models import Relabelling
from apps.labels.services import undo_merge
from apps.projects.models import Project
from apps.questions.models import Question
from tests.apps.exchange.test_undoing import imported
from tests.apps.pages import read_by
from tests.apps.releases.conftest import merge, settled


def test_disputed_items_are_released_with_their_votes_and_come_back_as_disputes(cast, release):
    project = cast.project()
    agreed = [read_by(f"a{n}", *["no" if n else "yes"] * 3) for n in range(10)]
    disputed = [read_by(f"d{n}", "yes", "yes", "no") for n in range(9)] + [read_by("tie", "yes", "no")]
    cast.load(project, agreed + disputed)
    made = release(project)
    assert "final" not in made.lines["d0"]
    assert sorted(each["label"] for each in made.lines["d0"]["annotations"]) == ["no", "yes", "yes"]
    assert sorted(key[0] for key in made.test) == ["a", "d"]
    assert (
        "holds 20 texts: 10 settled, each with one label from a set of 2 (yes, no), and 10 in dispute" in made.methods
    )
    assert "| yes | 10.0% | 50.0% | 37.5% |" in made.card and "|  | 5.0% |  |" in made.card
    assert (made.manifest["items"], made.manifest["disputed"]) == (20, 10)
    assert "| test | 2 | 10.0% | 10% | 1 |" in made.card
    assert [split["disputed"] for split in made.manifest["splits"]] == [8, 1, 1]
    copy = cast.project(slug="copy")
    for split in made.splits:
        cast.load(copy, made.files[f"{split}.jsonl"])
    ours, theirs = (dict(Item.objects.filter(project=each).values_list("key", "state")) for each in (project, copy))
    assert ours == theirs

    cast.load(project, [{**row, "final": {"label": "yes"}} for row in disputed])
    later = release(project, "v2")
    assert (later.split_of, later.manifest["disputed"]) == (made.split_of, 0)


def test_an_item_that_waits_for_a_third_reading_is_in_dispute(cast, release):
    project = cast.project()
    Project.objects.update(third_reading=True)
    project.refresh_from_db()
    cast.load(project, [*settled(3), read_by("d", "yes", "no"), read_by("once", "yes")])
    assert Item.objects.get(key="d").state == "partial"
    assert set(release(project).lines) == {"s0", "s1", "s2", "d"}


def confused(cast, labels=("a", "b", "c", "d"), **settings):
    project = cast.project(labels=labels, **settings)
    pairs = ["aa"] * 4 + ["ab"] * 8 + ["cc"] * 5 + ["cd"] * 2 + ["ac"] * 3 + ["dd"]
    cast.load(project, [read_by(f"i{n}", *pair) for n, pair in enumerate(pairs)])
    return project


def alpha(project):
    return overall(Project.objects.get(pk=project.pk)).measures["alpha"].value


def test_each_merge_is_named_with_the_agreement_that_the_page_showed_before_it(cast, release):
    project, before = confused(cast), []
    for label, into in ("ba", "dc"):
        before.append(alpha(project))
        merge(cast, project, label, into)
        # Later readings bear on no earlier figure.
        imported(cast, project, [read_by(f"later {label}{n}", "a", "c") for n in range(3)])
    made = release(project)
    listed = [
        (each["label"], each["into"], each["agreement_before"]["alpha"]["value"]) for each in made.manifest["merges"]
    ]
    assert listed == [("b", "a", pytest.approx(before[0])), ("d", "c", pytest.approx(before[1]))]
    assert f"“b” was merged into “a”; before that, Krippendorff’s alpha was {before[0]:.2f} (" in made.methods
    assert (
        "10 were agreed on by all their readers and 10 were unanimous only once labels had been merged" in made.methods
    )
    assert "| d | c |" in made.card.partition("### Merged labels")[2]


def test_a_merge_that_was_undone_is_not_named_and_one_under_way_holds_the_release_up(cast, release):
    project = confused(cast)
    undo_merge(actor=cast.manager, project=project, merge=merge(cast, project, "b", "a"))
    assert "merg" not in release(project).methods
    Relabelling.objects.filter(kind="undo").update(is_finished=False)
    with pytest.raises(Refused, match="still being updated"):
        release(project, "v2")


def test_the_page_of_a_release_that_is_silent_about_a_merge_names_it(cast, release):
    project = confused(cast)
    merge(cast, project, "b", "a")
    made, manager = release(project).release, cast.client(cast.manager)
    merge(cast, project, "d", "c")
    url = reverse("releases-show", args=[project.slug, made.pk])
    assert "does not mention" not in manager.get(url).text
    del made.manifest["merges"]
    made.save()
    assert "does not mention that “<bdi>b</bdi>” had been merged into “<bdi>a</bdi>”. Its" in manager.get(url).text


def test_readers_who_agreed_only_after_rework_are_not_said_to_have_agreed(cast, release):
    project, line = cast.project(), read_by("x", "yes", "yes")
    line["annotations"][1]["blind"] = {"label": "no"}
    cast.load(project, [line, *settled(3)])
    assert "1 was unanimous only after work had been sent back and 3 were imported" in release(project).methods


def test_calibration_answers_are_not_said_to_be_missing_from_the_agreement_for_want_of_readers(cast, release):
    project = cast.project()
    cast.load(project, [read_by(f"r{n}", "yes", "yes") for n in range(3)])
    Annotation.objects.update(purpose="calibration")
    assert "no item has two readings that count towards it" in release(project).methods


@pytest.mark.parametrize("labels", [("a", "b", "c", "d"), ()])
def test_an_ordinal_figure_before_a_merge_has_the_scale_as_it_was_and_needs_a_confirmed_order(cast, release, labels):
    # Ordinal only afterwards, since the import would ask for the order.
    confused(cast, labels)
    Question.objects.update(scale="ordinal")
    project = Project.objects.get()
    before = alpha(project)
    merge(cast, project, "b", "c")
    made = release(project)
    assert made.manifest["merges"][0]["agreement_before"]["alpha"]["value"] == pytest.approx(before)
    assert ("Alpha treats the labels as an ordinal scale" in made.methods) == bool(labels)
    assert ("before that, Krippendorff’s alpha was undefined: " in made.methods) != bool(labels)


def test_readers_who_all_changed_their_answer_in_rework_are_not_said_to_have_agreed_on_the_final(cast, release):
    project, line = cast.project(), read_by("x", "yes", "yes")
    for annotation in line["annotations"]:
        annotation["blind"] = {"label": "no"}
    cast.load(project, [line, *settled(3)])
    assert "1 was unanimous only after work had been sent back" in release(project).methods


def test_a_few_items_on_which_all_agree_are_given_no_interval(cast, release):
    project = cast.project(labels=("a", "b", "c"))
    cast.load(project, [read_by(f"i{n}", label, label) for n, label in enumerate("abc" * 7)])
    merge(cast, project, "c", "b")
    made = release(project)
    assert "1.00 to 1.00" not in made.card
    assert "These figures have no intervals" in made.methods and "was 1.00 (no interval" in made.methods
