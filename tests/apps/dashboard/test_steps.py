import io

from apps.corpus.models import Item
from apps.exchange.services import import_roster
from apps.labels.services import undo_merge
from apps.projects.models import Member, Project
from apps.quality.calibration.services import end_round, start_round
from tests.apps.pages import Pages, read_by
from tests.apps.releases.conftest import make_release, merge


def next_step(pages, who="manager"):
    step = pages.get(who, "overview").context["next"]
    return step and step.action


def phase(pages, title):
    return next(each for each, _ in pages.get("manager", "overview").context["phases"] if each.title == title)


def test_an_address_project_is_asked_for_a_roster_first_and_can_do_without(cast):
    pages = Pages(cast, items=0, task="address", labels=())
    assert [step.action for step in phase(pages, "Texts").steps] == ["Upload a roster", "Import texts"]
    import_roster(actor=cast.manager, project=pages.project, content=io.BytesIO(b"Mira Okoye\n"))
    assert next_step(pages) == "Import texts"


def test_the_next_step_leads_from_an_empty_project_to_a_release(cast):
    pages = Pages(cast, items=0, labels=())
    project = pages.project
    Member.objects.exclude(role="manager").delete()
    assert next_step(pages) == "Import texts"
    cast.items(project, 2)
    assert next_step(pages) == "Add labels"
    pages.post("manager", "labels", names="yes\nno")
    assert next_step(pages) == "Write guidelines"
    cast.client(cast.manager).post("/p/study/guidelines/edit/", {"text": "Be fair."})
    for action in ("Invite 2 annotators", "Invite 1 annotator"):
        assert next_step(pages) == action
        pages.post("manager", "people", roles=["annotator"])
    assert (phase(pages, "People").summary, next_step(pages)) == ("Waiting for 2 annotators to join.", "Start a round")

    project = pages.project = Project.objects.get()
    pages.give("ann", "annotator"), pages.give("ben", "annotator")
    start_round(actor=cast.manager, project=project, items=1)
    assert next_step(pages) is None
    pages.answer("ann", "yes"), pages.answer("ben", "yes")
    assert next_step(pages) == "End the round"
    end_round(actor=cast.manager, project=project, number=1)
    assert (phase(pages, "Labelling").summary, next_step(pages)) == ("1 item is waiting for annotators.", None)

    item = pages.dispute()
    [choose] = phase(pages, "Adjudication").steps
    assert cast.client(cast.manager).get(choose.url).context["form"]["roles"].value() == ["adjudicator"]
    pages.give("judge", "adjudicator")
    assert (next_step(pages), next_step(pages, "judge")) == (None, "Adjudicate 1")
    pages.rule("judge", item, label="yes")
    assert (next_step(pages), next_step(pages, "judge")) == ("Make a release", None)


def test_a_release_is_due_again_once_there_are_more_finals(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [read_by("a", "yes", "yes")])
    make_release(cast, pages.project, dev_percent=0, test_percent=0)
    assert (phase(pages, "Release").status, next_step(pages)) == ("done", None)
    cast.load(pages.project, [read_by("b", "no", "no")])
    assert (phase(pages, "Release").summary, next_step(pages)) == (
        "“v1” holds 1 final. The finals have changed since, and number 2.",
        "Make a release",
    )


def test_a_release_is_due_again_after_a_merge_until_that_is_undone_and_after_another_ruling(cast):
    pages = Pages(cast, items=0, labels=("yes", "no", "maybe"))
    cast.load(pages.project, [read_by(label, label, label) for label in ("yes", "no", "maybe")])
    make_release(cast, pages.project)
    changed = ("“v1” holds 3 finals. The finals have changed since.", "Make a release")
    merged = merge(cast, pages.project, "maybe", "yes")
    assert (phase(pages, "Release").summary, next_step(pages)) == changed
    undo_merge(actor=cast.manager, project=Project.objects.get(), merge=merged)
    assert phase(pages, "Release").status == "done"
    assert pages.rule("judge", Item.objects.get(key="no"), label="yes").status_code == 200
    assert (phase(pages, "Release").summary, next_step(pages)) == changed


def test_imported_finals_and_prelabels_are_not_passed_off_as_something_else(cast):
    pages = Pages(cast, items=0)
    cast.load(pages.project, [{"text": "A", "label": "yes", "prediction": {"tagger": "other", "label": "no"}}])
    assert phase(pages, "Labelling").summary == "No item is waiting for annotators."
    assert phase(pages, "Pre-labels").summary == "They came with the texts."


def test_a_flag_with_nobody_to_settle_it_is_not_passed_over(cast):
    pages = Pages(cast, items=1)
    Member.objects.filter(role="adjudicator").delete()
    pages.post("ann", "flag", pages.served("ann"), text="Odd")
    assert [step.action for step in phase(pages, "Adjudication").steps] == ["Choose an adjudicator"]
