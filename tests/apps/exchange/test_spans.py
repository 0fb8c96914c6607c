from collections import Counter

import pytest
from django.urls import reverse

from apps.annotation.models import Exposure
from apps.core.errors import Refused
from apps.corpus.models import Item
from tests.apps.exchange.exports import exported, lines
from tests.apps.marked_spans import spans
from tests.apps.pages import Pages
from tests.shared_data import shared

ROWS = [
    {"id": "edges", "text": "  Rome ", "final": spans((1, 7, "LOC"), (2, 6, "LOC"))},
    {"id": "none", "text": "Nothing here", "final": spans()},
    {"id": "unseen", "text": "Never seen"},
    {
        "id": "split",
        "text": "😀 Hi\r\nBob",
        "annotations": [{"annotator": "a1", **spans((6, 9, "PER"))}, {"annotator": "a2", **spans()}],
    },
]


@pytest.fixture
def pages(cast):
    pages = Pages(cast, items=0, task="spans", labels=("PER", "LOC"))
    cast.load(pages.project, ROWS)
    return pages


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_spans_come_back_with_their_edge_spaces(cast, pages, format):
    copy = cast.project("spans", (), slug="copy")
    cast.load(copy, exported(cast, pages.project, format))
    rows = lines(exported(cast, copy))
    assert rows == lines(exported(cast, pages.project))
    assert [row["text"] for row in rows] == [row["text"] for row in ROWS]
    assert [row.get("final", {}).get("spans") for row in rows] == [ROWS[0]["final"]["spans"], [], None, None]


def test_conll_holds_the_finals_and_counts_the_rest(cast, pages):
    notes, copy = Counter(), cast.project("spans", (), slug="copy")
    cast.load(copy, exported(cast, pages.project, "conll", notes=notes))
    found = [(row["id"], row["text"], row["final"]["spans"]) for row in lines(exported(cast, copy))]
    assert found == [("edges", "  Rome ", spans((2, 6, "LOC"))["spans"]), ("none", "Nothing here", [])]
    assert notes["items left out, having no final"] == 2


@pytest.mark.parametrize("comment", ["", "# sent_id = {}\n"])
def test_the_splits_of_a_corpus_go_into_one_project_once_each(cast, comment):
    def split(*words):
        return "".join(f"{comment.format(number)}{word}\tB-X\n\n" for number, word in enumerate(words))

    project = cast.project("spans", ())
    for _ in range(2):
        cast.load(project, split("train", "Thanks", "Thanks"))
        cast.load(project, split("dev", "other", "more", "Thanks"))
    assert Item.objects.filter(project=project, state="final").count() == 7


@pytest.mark.once
def test_two_files_of_weibo_go_into_one_project(cast):
    project = cast.project("spans", ())
    for part in ("dev", "test"):
        outcome = cast.load(project, shared(f"weibo/weiboNER_2nd_conll.{part}").read_text(encoding="utf-8"))
        assert outcome.message == "Added 270 items, 270 finals."


def test_the_page_downloads_conll_in_the_chosen_scheme(pages):
    reply = pages.post("manager", "export", content="finals", format="conll", scheme="bioes", tokens_only="on")
    assert b"".join(reply.streaming_content) == b"Rome\tS-LOC\n\nNothing\tO\nhere\tO\n\n"
    assert "study-finals.conll" in reply["Content-Disposition"]
    reply = pages.post("manager", "export", content="finals", format="huggingface", scheme="bilou", tokens_only="on")
    assert b'["U-LOC"]' in b"".join(reply.streaming_content)


def test_the_page_counts_what_would_be_lost_without_unblinding_anyone(pages):
    reply = pages.post("manager", "export", content="everything", format="conll", check="")
    assert "Items left out, having no final: 2" in reply.text
    assert "Spans left out, overlapping a longer or earlier one: 1" in reply.text
    assert "holds all" in pages.post("manager", "export", content="everything", format="jsonl", check="").text
    assert not Exposure.objects.exists()


def test_conll_is_offered_only_to_span_projects(cast, pages):
    other, client = cast.project(slug="other"), cast.client(cast.manager)
    cast.items(other, 1)
    for route in ("import", "export"):
        assert "CoNLL" in pages.get("manager", route).text
        assert "CoNLL" not in client.get(reverse(route, args=["other"])).text
    with pytest.raises(Refused, match="not a spans project"):
        exported(cast, other, "conll")
    with pytest.raises(Refused, match="not a spans project"):
        cast.load(other, "in\tO\nOslo\tB-LOC\n")
