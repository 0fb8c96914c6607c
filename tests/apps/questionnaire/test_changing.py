from io import StringIO

import pytest
from django.core.management import call_command

from apps.annotation.models import Annotation
from apps.audit.models import Event
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questionnaire import services
from apps.questions.spec import entry_of


def read_twice(cast, project, first, second):
    item = Item.objects.create(project=project, key=f"i{Item.objects.count()}", text="Some text")
    cast.label_next(cast.ann, project, **first)
    cast.label_next(cast.ben, project, **second)
    return item


def change(cast, project, question, **fields):
    return str(services.change_question(actor=cast.manager, project=project, key=question, fields=fields))


@pytest.fixture
def study(cast):
    """Its one item is in dispute over `types` alone."""
    project = cast.study()
    read_twice(cast, project, {"severity": "mild", "types": ["sexist"]}, {"severity": "mild", "types": []})
    return project


def test_a_question_added_in_mid_project_leaves_the_work_as_it_is(cast):
    project = cast.project(labels=())
    cast.load(project, [{"text": "Old", "annotations": [{"annotator": n, "label": "yes"} for n in ("ann", "ben")]}])
    entry = {"key": "sure", "kind": "scale", "labels": [1, 2, 3]}
    assert "Added “sure”. Earlier" in str(services.add_question(actor=cast.manager, project=project, entry=entry))
    first, added = Project.objects.get().question_list
    assert (first.added_at, bool(added.added_at)) == (None, True)
    assert (first.takes_new_labels, added.takes_new_labels) == (True, False)
    read_twice(cast, project, *[{"label": "yes", "sure": "2"}] * 2)
    assert [final.answer for final in Final.objects.order_by("pk")] == [{"label": "yes"}, {"label": "yes", "sure": "2"}]
    with pytest.raises(Refused, match="already a question with the key “sure”"):
        services.add_question(actor=cast.manager, project=project, entry=entry)


def test_retiring_a_question_ends_its_disputes_and_bringing_it_back_restores_them(cast, study):
    assert change(cast, study, "types", retired=True) == "Retired “types”. 1 item became final."
    assert Final.objects.get().answer == {"severity": "mild"}
    assert Annotation.objects.filter(answer__has_key="types").count() == 2
    assert change(cast, study, "types", retired=True) == "Nothing was different, so nothing was changed."
    assert change(cast, study, "types", retired=False) == "Brought back “types”. 1 item went back to dispute."
    assert (Item.objects.get().state, Final.objects.count()) == ("dispute", 0)


def test_a_change_that_would_falsify_answers_is_refused(cast, study):
    before = [entry_of(question) for question in study.question_list]
    for key, fields, cause in (
        ("severity", {"key": "harm"}, "cannot get another key, because it has answers"),
        ("types", {"kind": "label"}, "cannot become another kind"),
        ("types", {"labels": ["sexist"]}, "cannot lose the label “racist”"),
        ("types", {"when": {"severity": ["strong"]}}, "would rule out, as on the item “i0”"),
        ("severity", {"scale": "interval"}, "“none” is not a number"),
        ("severity", {"retired": True}, "“types”: It depends on “severity”, and would never be asked"),
    ):
        with pytest.raises(Refused, match=cause):
            change(cast, study, key, **fields)
    with pytest.raises(Refused, match="cannot be deleted, because it has answers"):
        services.delete_question(actor=cast.manager, project=study, key="types")
    with pytest.raises(Refused, match="“severity”, which has to come before it"):
        services.order_questions(actor=cast.manager, project=study, keys=["types", "severity", "why"])
    assert [entry_of(question) for question in Project.objects.get().question_list] == before

    change(cast, study, "types", when={"severity": ["none", "mild"]}, required=False, prompt="Which?")
    services.delete_question(actor=cast.manager, project=study, key="why")
    assert [(each.key, each.is_required) for each in study.question_list] == [("severity", True), ("types", False)]
    assert Event.objects.get(action="question.changed").data["before"] == before[1]


def test_an_unanswered_question_can_become_anything_and_its_dependents_follow(cast):
    project = cast.study()
    change(cast, project, "severity", key="harm", kind="labels", scale=None, labels=["mild", "strong"])
    harm, types, _ = project.question_list
    assert (harm.kind_name, harm.label_names, types.when) == (
        "labels",
        ["mild", "strong"],
        {"harm": ["mild", "strong"]},
    )


def test_a_scale_that_becomes_ordinal_waits_for_its_order(cast):
    project = cast.project()
    change(cast, project, "label", scale="ordinal")
    assert not any(label.is_placed for label in project.question.label_list)


def test_the_printed_file_loads_again_and_a_partial_one_leaves_the_rest(study, tmp_path):
    def questions(*arguments):
        call_command("questions", "study", *arguments, stdout=(printed := StringIO()))
        return printed.getvalue()

    (file := tmp_path / "questions.yaml").write_text(questions())
    assert questions("--load", file).startswith("Nothing was different")
    file.write_text("- {key: severity, kind: scale, prompt: Bad?}\n- {key: more, kind: text, when: {types: sexist}}")
    assert questions("--load", file).startswith("Changed “severity”. Added “more”.")
    assert questions("--order", "why,severity,types,more") == "Changed the order.\n"
    assert Project.objects.get().question_list[1].label_names == ["none", "mild", "strong"]


def test_a_project_without_questions_leads_to_them_from_every_tab(cast):
    project, browser = cast.study(questions=()), cast.client(cast.manager)
    for page in (browser.get(f"/p/study/{path}") for path in ("", "items/", "labels/", "guidelines/", "settings/")):
        assert "/p/study/questions/" in page.text
    assert browser.get("/").status_code == 200
    assert "until a manager has added a question" in cast.client(cast.ann).get("/p/study/label/").text

    form = {"prompt": "How abusive is it?", "kind": "scale", "labels": "0 | Not\r\n1", "low": "No", "high": "Very"}
    assert "How abusive is it?" in browser.post("/p/study/questions/new/", form, headers={"HX-Request": "true"}).text
    assert not Project.objects.get().question_list
    browser.post("/p/study/questions/new/", form)
    assert entry_of(Project.objects.get(pk=project.pk).question) == {
        "key": "abusive",
        "kind": "label",
        "prompt": "How abusive is it?",
        "scale": "ordinal",
        "labels": [{"name": "0", "description": "Not"}, "1"],
        "ends": ["No", "Very"],
    }


def test_the_page_of_a_conditional_question_previews_it_on_a_real_item(cast, study):
    page = cast.client(cast.manager).get(f"/p/study/questions/{study.question_list[1].pk}/")
    assert [(each.key, each.when) for each in page.context["preview"]["questions"]] == [("types", {})]
    assert "Some text" in page.text and "It stays, because it has answers." in page.text


def test_the_presets_ask_their_follow_up_only_on_request(cast):
    assert len(cast.project("rhetoric", (), "plain").question_list) == 1
    _, words = cast.project("rhetoric", (), "words", follow_up=True).question_list
    assert words.when == {"label": ["bad-faith argument", "sport", "biological essentialism"]}
    form = {"name": "Names", "task": "address", "scale": "nominal", "readings": 2, "follow_up": "address"}
    cast.client(cast.manager).post("/new/", form)
    address = Project.objects.get(slug="names")
    assert [(each.key, each.is_required) for each in address.question_list] == [("label", True), ("note", False)]
    with pytest.raises(Refused, match="the address task’s taggers and figures rest on it"):
        services.delete_question(actor=cast.manager, project=address, key="label")
    assert [each.scale for each in cast.project("rubric", (), "rubric").question_list] == ["ordinal"] * 3 + ["nominal"]
