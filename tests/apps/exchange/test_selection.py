import json
from datetime import date

import pytest

from apps.annotation.models import Exposure
from apps.core.errors import Refused
from apps.corpus.models import Final
from apps.exchange.selection import Selection, selected
from apps.formats import registry
from tests.apps.api.conftest import Api
from tests.apps.pages import Pages, read_by

OLD = {"annotator": "old", "label": "1", "at": "2020-03-31T23:00:00+00:00"}
ROWS = [
    read_by("a", "1", "1", meta={"2020": 5, 'é"': "null", "ok": True}, text="Été 100%"),
    read_by("b", "null", "null", meta={"2020": "5", "ok": False}),
    read_by("c", "1", "null", meta={"2020": 5.5}),
    read_by("d", annotations=[OLD]),
    read_by("e"),
]


@pytest.fixture
def pages(cast):
    pages = Pages(cast, items=0, labels=("1", "null"))
    cast.load(pages.project, ROWS)
    return pages


def keys(project, **filters):
    return "".join(sorted(selected(project, Selection(**filters)).values_list("key", flat=True)))


def test_each_filter_takes_its_items_and_several_narrow_each_other(pages):
    expected = [
        ({"states": ["dispute", "new"]}, "ce"),
        ({"label": "1"}, "a"),
        ({"label": "NULL"}, "b"),
        ({"annotator": "old"}, "d"),
        ({"words": "éTÉ"}, "a"),
        ({"words": "%"}, "a"),
        ({"meta": {"2020": "5"}}, "ab"),
        ({"meta": {"2020": "5.5"}}, "c"),
        ({"meta": {'é"': "null"}}, "a"),
        ({"meta": {"2020": "5", "ok": "false"}}, "b"),
        ({"since": date(2020, 3, 31)}, "abd"),
        ({"since": date(2020, 4, 1)}, "ab"),
        ({"annotator": "reader0", "states": ["final"], "words": "text"}, "b"),
    ]
    assert [(filters, keys(pages.project, **filters)) for filters, _ in expected] == expected


@pytest.mark.parametrize(
    ("task", "answer"),
    [
        ("multilabel", lambda name: {"labels": [name, "z"]}),
        ("spans", lambda name: {"spans": [{"start": 0, "end": 1, "label": name}]}),
    ],
)
def test_a_label_is_found_in_every_kind_of_final(cast, task, answer):
    project = cast.project(task=task, labels=("1", "11", "é", "z"))
    cast.load(project, [{"id": name, "text": "Hi", "final": answer(name)} for name in ("1", "11", "é")])
    assert Final.objects.count() == 3
    assert [keys(project, label=name) for name in ("1", "11", "é")] == ["1", "11", "é"]


def test_a_name_that_the_project_lacks_is_refused(pages):
    for filters in ({"states": ["x"]}, {"label": "x"}, {"annotator": "x"}, {"meta": {"x": "1"}}):
        with pytest.raises(Refused, match=r"“x” is not .* Choose from"):
            keys(pages.project, **filters)


def test_the_page_exports_the_chosen_items_and_unblinds_only_those(pages):
    asked = {"content": "everything", "format": "jsonl"}
    assert "1 item passes" in pages.post("manager", "export", **asked, annotator="old", check="").text
    assert "No item passes" in pages.post("manager", "export", **asked, words="nowhere").text
    lines = b"".join(pages.post("manager", "export", **asked, states="dispute").streaming_content).splitlines()
    assert [json.loads(line)["id"] for line in lines] == ["c"] and not Exposure.objects.exists()
    list(pages.post("manager", "export", **asked, annotator="old").streaming_content)
    assert Exposure.objects.get().item.key == "d"


def test_every_format_says_what_it_holds_and_loses():
    assert all(each.keeps and each.loses for each in registry.WRITABLE.values())


def test_the_api_refuses_two_values_for_one_metadata_key(cast):
    cast.load(cast.project(), [{"text": "Hi", "site": "b"}])
    reply = Api(cast)("manager", "get", "export/?meta=site=a&meta=site=b")
    assert reply.status_code == 409 and "one key two values" in reply.text
