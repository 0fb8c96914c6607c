import pytest

from apps.labels.services import merge_labels, rename_label
from apps.projects.services.projects import create_project
from apps.review.cases import queries
from apps.review.cases.rules import set_rules
from apps.review.engaging.replies import all_replies, fitting, save_reply
from apps.review.models import Decision, Proposal, Reply, Rule, Setup

pytestmark = pytest.mark.once


def write(desk, text, **fields):
    return save_reply(actor=desk.cast.ann, project=desk.project, text=text, **fields)


def offered():
    return [each.reply.text for each in fitting(Decision.objects.get())]


def test_the_fitting_replies_are_offered_closest_first_and_none_is_shipped(desk):
    case, rule = desk.decided("engage"), desk.house_rule.pk
    assert "None of your team's replies fits" in desk.page("ben", "case-engagement", case)
    write(desk, "General")
    write(desk, "Rule", rule_id=rule)
    write(desk, "<Sport>", rule_id=rule, category="sport")
    write(desk, "Bodies", rule_id=rule, category="biological essentialism")
    write(desk, "Spam", rule_id=Rule.objects.create(project=desk.project, text="No spam.").pk)
    assert offered() == ["<Sport>", "Rule", "General"]
    assert "readonly>&lt;Sport&gt;</textarea>" in desk.page("ben", "case-engagement", case)
    Proposal.objects.update(evidence={"posts": []})
    assert offered() == ["Rule", "<Sport>", "Bodies", "General"]


def test_the_page_saves_edits_and_deletes_and_overwrites_nothing_unseen(desk):
    for bad in ({"text": ""}, {"rule_id": desk.house_rule.pk + 1}, {"category": "cooking"}):
        assert desk.post("ann", "replies", **{"text": "Hello"} | bad).status_code == 409
    desk.post("manager", "replies", text="Hello", rule_id=desk.house_rule.pk)
    first = {"reply_id": Reply.objects.get().pk, "revision": 0}
    assert [desk.post("ann", "replies", **first, text=text).status_code for text in "AAB"] == [200, 200, 409]
    assert desk.post("ben", "replies", **first, delete=1).status_code == 409
    assert 'dir="auto">A</p>' in desk.page("ben", "replies")
    desk.post("ben", "replies", **first | {"revision": 1}, delete=1)
    assert not Reply.objects.exists()


def test_a_reply_follows_its_rule_through_rewordings_and_outlives_it(desk):
    def rule_of_reply(*texts):
        set_rules(actor=desk.cast.manager, project=desk.project, texts=list(texts))
        return all_replies(desk.project)[0].rule

    desk.decided("engage")
    write(desk, "Old", rule_id=desk.house_rule.pk)
    assert rule_of_reply("No spam.", "Do not demean other people.").text == "Do not demean other people."
    assert rule_of_reply("No spam.", "Be respectful.").text == "Be respectful."
    assert "Written when the rule read “<bdi>Do not demean people." in desk.page("ann", "replies")
    write(desk, "New", rule_id=queries.rules(desk.project).last().pk)
    assert offered() == ["Old", "New"]
    assert rule_of_reply("No spam.", "Do not demean people.") == desk.house_rule
    assert rule_of_reply("No spam.").is_retired
    assert offered() == ["Old", "New"]


def test_a_reply_follows_its_category_through_a_rename_and_a_merge(desk):
    manager = desk.cast.manager
    rhetoric = create_project(actor=manager, slug="rhetoric", task="rhetoric")
    Setup.objects.update_or_create(project=desk.project, defaults={"rhetoric": rhetoric})
    labels = {label.name: label.pk for label in rhetoric.question.label_list}
    desk.decided("engage")
    write(desk, "Before", category="sport")
    write(desk, "Bodies", category="biological essentialism")
    rename_label(actor=manager, project=rhetoric, label_id=labels["sport"], name="athletics")
    write(desk, "After", category="athletics")
    assert offered() == ["Before", "After"]
    merge_labels(actor=manager, project=rhetoric, label_id=labels["biological essentialism"], into_id=labels["sport"])
    assert offered() == ["Before", "Bodies", "After"]
    assert {each.category for each in all_replies(desk.project)} == {"athletics"}
