import io

import pytest

from apps.core.errors import Refused
from apps.corpus.models import Item, Person
from apps.exchange.services import import_roster
from apps.jobs.running import JobRefused

TEXTS = "id,text,post\n1,😀 Thanks Miri,Mira Okoye\n2,Tom and Mira Okoye agree,Tom Lind\n3,Nobody here,Tom Lind\n"


@pytest.fixture
def project(cast):
    project = cast.project("address", labels=())
    roster = b"name,variants,party\nMira Okoye,Miri,Green\nTom Lind,,Blue\n"
    import_roster(actor=cast.manager, project=project, content=io.BytesIO(roster))
    return project


def names():
    return [item.text[slice(*item.mention)] for item in Item.objects.order_by("pk")]


def test_a_roster_makes_an_item_of_each_mention_and_only_once(cast, project):
    assert "texts left out, naming nobody: 1" in cast.load(project, TEXTS).details
    assert names() == ["Miri", "Tom", "Mira Okoye"]
    assert Item.objects.get(key="1:9-13").meta == {"person": "Mira Okoye", "party": "Green", "post": "Mira Okoye"}
    assert cast.load(project, TEXTS).message == "Added nothing."


@pytest.mark.parametrize(
    ("options", "kept"),
    [({"single_mention": True}, ["Miri"]), ({"max_words": 3}, ["Miri"]), ({"person_column": "post"}, ["Miri", "Tom"])],
)
def test_filters_keep_only_what_they_say(cast, project, options, kept):
    cast.load(project, TEXTS, **options)
    assert names() == kept


def test_an_answer_is_never_spread_over_several_mentions(cast, project):
    with pytest.raises(JobRefused) as refusal:
        cast.load(project, "text,label\nTom met Mira,reference\n")
    assert "2 names were found" in refusal.value.details[0]


def test_a_file_that_marks_mentions_must_mark_them_all(cast, project):
    with pytest.raises(JobRefused) as refusal:
        cast.load(project, [{"text": "Hi Bo", "mention": {"start": 3, "end": 5}}, {"text": "Hi Tom"}])
    assert refusal.value.details[0].startswith("line 2: There is no mention")


def test_without_a_roster_a_model_finds_the_names_outside_links(cast):
    project = cast.project("address", labels=())
    cast.load(project, [{"text": "Bo, see https://x.org/Bo"}], find_names=lambda texts, base: [[(0, 2), (22, 24)]])
    assert Item.objects.get().mention == (0, 2)


def test_a_bad_roster_leaves_the_old_one(cast, project):
    with pytest.raises(Refused, match="not changed"):
        import_roster(actor=cast.manager, project=project, content=io.BytesIO(b"name,party\n,Green\n"))
    assert Person.objects.count() == 2
