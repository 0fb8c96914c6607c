from importlib import import_module

import pytest
from django.apps import apps

from apps.adjudication.models import Ruling
from apps.audit.models import Event
from apps.corpus.models import Item
from apps.labels.services import rename_label
from apps.projects.models import Project
from apps.projects.services.guidelines import write_guidelines
from tests.apps.pages import Pages, read_by

TOP = "Read.\n\n## Adjudicated examples\n\n"


@pytest.fixture
def pages(cast):
    pages = Pages(cast, items=0)
    texts = {"a": "One *", "b": "Two", "twin": "Two"}
    cast.load(pages.project, [read_by(key, "yes", "no", text=text) for key, text in texts.items()])
    write(pages, "Read.")
    return pages


def write(pages, text):
    write_guidelines(actor=pages.cast.manager, project=pages.project, text=text)


def rule(pages, key, outcome="settled", **data):
    assert pages.rule("judge", Item.objects.get(key=key), outcome, **data).status_code == 200
    return guidelines()


def guidelines():
    return Project.objects.get().guidelines


def test_an_example_is_corrected_in_its_place_and_never_added_twice(pages):
    rule(pages, "a", label="yes", note="Plain", as_example="on")
    before = rule(pages, "b", label="no", as_example="on")
    assert rule(pages, "a", label="yes", note="Plain", reason="ambiguous", as_example="on") == before
    assert rule(pages, "a", label="no", note="Irony") == TOP + "> “One \\*”\n\n**no**. Irony\n\n> “Two”\n\n**no**"
    assert "**no**. Sarcasm\n" in rule(pages, "a", label="no", note="Sarcasm", as_example="on")


@pytest.mark.parametrize("ending", ["unticked", "discarded", "reopened"])
def test_an_example_goes_with_its_ruling(pages, ending):
    rule(pages, "a", label="yes", as_example="on")
    item = Item.objects.get(key="a")
    if ending == "reopened":
        pages.post("manager", "reopen", item, revision=item.revision)
    elif ending == "discarded":
        rule(pages, "a", "discarded", as_example="on")
    else:
        rule(pages, "a", label="yes", as_example="off")
    assert guidelines() == "Read."


def test_a_managers_wording_stays_until_the_ruling_changes_and_a_removed_example_stays_out(pages):
    rule(pages, "b", label="yes", note="Plain", as_example="on")
    write(pages, edited := "> “Two”\n\n**yes**. In other words\n\nMore rules.")
    assert rule(pages, "b", label="yes", note="Plain", reason="ambiguous") == edited
    assert rule(pages, "b", label="no", note="Plain") == "> “Two”\n\n**no**. Plain\n\nMore rules."
    write(pages, "More rules.")
    assert rule(pages, "b", label="yes") == "More rules."


def test_items_with_one_text_keep_their_own_examples(pages):
    for key in ("b", "twin"):
        assert rule(pages, key, label="yes", as_example="on") == TOP + "> “Two”\n\n**yes**"
    assert rule(pages, "b", label="no") == TOP + "> “Two”\n\n**yes**\n\n> “Two”\n\n**no**"
    assert rule(pages, "twin", "discarded") == TOP + "> “Two”\n\n**no**"


def test_restoring_earlier_guidelines_brings_back_no_corrected_answer(cast, pages):
    rule(pages, "b", label="yes", as_example="on")
    rule(pages, "b", label="no")
    write(pages, "Other")
    cast.client(cast.manager).post("/p/study/guidelines/2/restore/")
    assert guidelines() == TOP + "> “Two”\n\n**no**"


def test_an_example_takes_its_labels_new_name(cast, pages):
    rule(pages, "b", label="yes", as_example="on")
    rename_label(
        actor=cast.manager, project=pages.project, label_id=pages.project.question.label_list[0].pk, name="sure"
    )
    assert guidelines() == TOP + "> “Two”\n\n**sure**"


def test_upgrading_corrects_the_examples_that_were_left_wrong_and_they_follow_from_then_on(cast, pages):
    for key, outcome, label in (("a", "settled", "yes"), ("a", "discarded", ""), ("b", "settled", "no")):
        rule(pages, key, outcome, label=label)
    rule(pages, "b", label="yes", note="Right")
    # As the first release left them: only the log knew of an example, and each ticked ruling added one.
    for event in Event.objects.filter(action="item.settled"):
        Event.objects.filter(pk=event.pk).update(data=event.data | {"as_example": True})
    write(pages, TOP + "> “One \\*”\n\n**yes**\n\n> “Two”\n\n**no**\n\n> “Two”\n\n**yes**. Right")
    assert not Ruling.objects.filter(as_example=True)

    import_module("apps.adjudication.migrations.0003_examples_follow_rulings").follow_rulings(apps, None)
    assert guidelines() == TOP + "> “Two”\n\n**yes**. Right"
    assert rule(pages, "b", label="no") == TOP + "> “Two”\n\n**no**"
