import pytest

from apps.adjudication import services
from apps.annotation.models import Annotation
from apps.core.errors import Refused
from apps.corpus.models import Final, Item
from apps.projects.models import Project
from apps.questions.services import add_question
from tests.apps.adjudication.test_rules import said
from tests.apps.adjudication.test_soft_labels import read


def steps(client, item):
    """By key: how the readers stand, whether it needs no look, and what is ticked."""
    shown = client.get(f"/p/study/adjudicate/{item.pk}/").context["steps"]
    return {each.question.key: (each.state, each.is_finished, sorted(each.context["chosen"])) for each in shown}


def post(client, item, route="rule", *, finished=("severity", "types"), query="", **fields):
    fields = {f"answer-{key}" if key in ("severity", "types") else key: value for key, value in fields.items()}
    revision = Item.objects.get(pk=item.pk).revision
    form = {"revision": revision, "outcome": "settled", "on_screen": ["severity", "types"], "finished": finished}
    return client.post(f"/p/study/adjudicate/{item.pk}/{route}/{query}", form | fields, headers={"HX-Request": "true"})


def rule(cast, project, item, **answer):
    given = {"item_id": item.pk, "revision": Item.objects.get(pk=item.pk).revision, "outcome": "settled"}
    return services.rule(actor=cast.judge, project=project, answer=answer, **given).answer


def test_only_what_every_reader_gave_is_filled_in_and_their_free_text_is_evidence(cast):
    project, client = cast.study(), cast.client(cast.judge)
    level, lone, kinds = read(
        project,
        [said("mild", "sexist") | {"why": "<b>A slur"}, said("strong", "sexist")],
        [said("none"), said("mild", "sexist")],
        [said("mild", "sexist"), said("mild", "racist", "sexist")],
    )
    assert steps(client, level) == {"severity": ("disputed", False, []), "types": ("agreed", True, ["sexist"])}
    assert steps(client, lone)["types"] == ("1 of 2 answered", False, [])
    assert steps(client, kinds) == {"severity": ("agreed", True, ["mild"]), "types": ("disputed", False, ["sexist"])}
    page = client.get(f"/p/study/adjudicate/{level.pk}/").text
    assert "&lt;b&gt;A slur" in page and page.count(level.text) == 1


def test_a_ruling_needs_the_open_questions_alone(cast):
    project = cast.study()
    level, lone = read(project, [said("mild", "sexist"), said("strong", "sexist")], [said("none"), said("mild")])
    add_question(project, key="later", kind="label", labels=["x", "y"])
    assert rule(cast, project, level, severity="strong") == said("strong", "sexist")
    assert rule(cast, project, level, severity="none") == said("none")
    for given, refusal in (
        ({}, "How bad"),
        ({"severity": "mild"}, "needs an"),
        (said("none") | {"types": []}, "not as"),
    ):
        with pytest.raises(Refused, match=refusal):
            rule(cast, project, lone, **given)
    assert rule(cast, project, lone, **said("mild"), later="x") == said("mild") | {"later": "x"}


def test_the_page_refuses_an_open_question_and_makes_an_example_of_the_whole_answer(cast):
    project, client = cast.study(), cast.client(cast.judge)
    [item] = read(project, [said("mild", "sexist"), said("mild", "racist")])
    assert "still open" in post(client, item, severity="mild", types="racist", finished=["severity"]).text
    assert "needs an answer" in post(client, item, severity="mild").text and not Final.objects.exists()
    reply = post(client, item, severity="mild", takes_none="types", as_example="on")
    assert "You settled it: severity: “mild”; types: no labels" in reply.text
    assert (Final.objects.get().answer, Final.objects.get().source) == (said("mild"), "adjudicated")
    assert "severity: mild; types: no labels" in Project.objects.get().guidelines.replace("\\", "")


def test_a_draft_keeps_each_step_and_reopens_those_that_the_readers_no_longer_agree_on(cast):
    project, client = cast.study(), cast.client(cast.judge)
    [item] = read(project, [said("mild", "sexist"), said("strong", "sexist")])
    post(client, item, "draft", on_screen="severity", finished=[], note="Hm")
    assert steps(client, item)["types"] == ("agreed", True, ["sexist"])
    post(client, item, "draft", severity="strong", types="racist")
    assert steps(client, item) == {"severity": ("disputed", True, ["strong"]), "types": ("changed", True, ["racist"])}
    Annotation.objects.create(project=project, item=item, annotator=cast.ann, answer=said("mild"))
    Item.objects.update(revision=9)
    assert steps(client, item)["types"] == ("disputed", False, ["racist"])


def test_the_queue_can_keep_to_one_question(cast):
    project, client = cast.study(), cast.client(cast.judge)
    types = [said("mild"), said("mild", "racist")]
    first, other, last = read(project, types, [said("mild"), said("strong")], types)
    given = {"query": "?question=types", "severity": "mild", "types": "racist"}
    assert post(client, first, **given)["HX-Push-Url"].endswith(f"/{last.pk}/?question=types")
    reply = post(client, last, **given)
    assert reply["HX-Push-Url"].endswith(f"/{other.pk}/") and "No dispute about “types” is left" in reply.text
