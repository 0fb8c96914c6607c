import re

import pytest
from django.utils import timezone
from django.utils.html import strip_tags

from apps.agreement.snapshot import Snapshot
from apps.annotation.queries import has_seen
from apps.corpus.models import Item
from apps.projects.models import Member
from apps.questions.services import add_question


@pytest.fixture
def study(cast):
    """Two items read twice before the question "sure" was added, and one read once after."""
    project = cast.study()
    Item.objects.bulk_create(Item(project=project, key=f"i{number}", text="Some words.") for number in range(4))
    for user in (cast.ann, cast.ben):
        cast.label_next(user, project, severity="none")
    for user in (cast.ann, cast.ben):
        cast.label_next(user, project, severity="mild", types=["sexist"], why=f"says {user}")
    add_question(project, key="sure", kind="label", labels=["yes", "no"], is_required=False, added_at=timezone.now())
    cast.label_next(cast.ann, project, severity="none")
    return project


def words(reply):
    assert reply.status_code == 200
    return re.sub(r"\s+", " ", strip_tags(reply.text.replace("</dt>", " ")))


@pytest.mark.parametrize(
    ("query", "keys"),
    [
        ("", "i0 i1 i2 i3"),
        ("question=severity&label=none", "i0"),
        ("question=types&label=sexist", "i1"),
        ("question=severity&cell=mild", "i1"),
        ("question=sure&asked=never", "i0 i1"),
        ("question=sure&asked=passed", "i2"),
        ("question=types&asked=not-applicable", "i0 i2"),
        ("question=types&asked=not-applicable&state=final", "i0"),
        ("question=why&q=i3", "i3"),
        ("label=none", ""),
    ],
)
def test_items_are_filtered_by_one_questions_answers(cast, study, query, keys):
    reply = cast.client(cast.manager).get(f"/p/study/items/?{query}")
    assert [item.key for item in reply.context["items"]] == keys.split()


def test_the_items_never_asked_are_those_that_the_report_counts(study):
    assert Snapshot(study.about("sure")).table.coverage.items_never_asked == 2


def test_finding_an_open_item_by_its_readings_closes_it_to_the_viewer(cast, study):
    Member.objects.create(project=study, user=cast.manager, role="annotator")
    client, item = cast.client(cast.manager), Item.objects.get(key="i2")
    client.get("/p/study/items/?question=types")
    assert not has_seen(cast.manager, item)
    client.get("/p/study/items/?question=types&asked=not-applicable")
    assert has_seen(cast.manager, item)
    assert client.get("/p/study/items/?question=nothing").status_code == 404


def test_an_items_page_has_each_questions_readings_and_final(cast, study):
    page = words(cast.client(cast.manager).get(f"/p/study/items/{Item.objects.get(key='i0').pk}/"))
    assert "severity How bad? ann none ben none Final none unanimous" in page
    assert "types ann did not apply ben did not apply Final none for this question" in page
    assert "sure ann not asked ben not asked" in page


def test_the_overview_counts_questions_and_asks_for_them_where_there_are_none(cast, study):
    client = cast.client(cast.manager)
    assert "4 questions, and no guidelines yet." in words(client.get("/p/study/"))
    assert all(client.get(path).status_code == 200 for path in ("/", "/p/study/settings/"))
    cast.study([], slug="bare")
    assert "No questions yet" in words(client.get("/p/bare/items/"))
    assert "Set up the questions" in words(client.get("/p/bare/"))


@pytest.mark.parametrize(("disputes", "is_offered"), [(2, False), (20, True)])
def test_many_disputes_lead_a_manager_to_the_rules(cast, disputes, is_offered):
    given = [{"annotator": "ann", "label": "yes"}, {"annotator": "ben", "label": "no"}]
    cast.load(cast.project(), [{"id": f"i{n}", "text": "Words.", "annotations": given} for n in range(disputes)])
    assert ("Settle by a rule" in words(cast.client(cast.manager).get("/p/study/"))) == is_offered
