import json

import pytest
from django.template.loader import render_to_string

from apps.core.parts import join_parts
from apps.corpus import arrangement, drawing
from apps.corpus.models import Item
from apps.corpus.templatetags.items import excerpt, part_titles
from tests.pairs import PAIR

LABELS = ["model_a", "model_b", "tie"]
TALK = (("t1", "agent", "How **can** I help?"), ("t2", "user", ""), ("t3", "user", "Ask Mira <b>."))


def outline(drawn):
    return [[(block.title, block.source) for block in row] for row in drawn.rows]


def test_candidates_stand_under_their_prompts_in_the_readers_order_and_without_their_names(cast):
    project = cast.project(labels=LABELS)
    item = cast.item_of_parts(project, "one", *PAIR)
    shown = arrangement.for_reader(project, item, 1, ["model_b", "model_a"])
    assert outline(drawing.draw(project, item, shown)) == [
        [("user", "Name a fruit.")],
        [("Response 1", "A banana."), ("Response 2", "An **apple**.")],
        [("user", "And another?")],
        [("Response 1", "A blueberry."), ("Response 2", "An apricot.")],
    ]
    page = render_to_string("corpus/_text.html", {"item": item, "project": project, "shown": shown})
    assert "<strong>apple</strong>" in page
    assert not any(name in page for name in ("model_", "a1", "b2"))
    assert page.index("hue-0") < page.index("hue-1")
    assert json.loads(part_titles(item, project, shown))[1] == [item.text.index("An **"), "Response 2"]


def test_without_a_reader_they_have_their_own_names(cast):
    project = cast.project(labels=LABELS)
    project.markdown = "never"
    drawn = drawing.draw(project, cast.item_of_parts(project, "one", *PAIR))
    assert outline(drawn)[1] == [("model_a", "An **apple**."), ("model_b", "A banana.")]
    assert not drawn.is_rendered


def test_a_conversations_last_turn_is_judged_and_a_mention_is_marked_in_its_turn(cast):
    project = cast.project()
    item = cast.item_of_parts(project, "one", *TALK)
    item.mention_start = item.text.index("Mira")
    item.mention_end = item.mention_start + 4
    drawn = drawing.draw(project, item)
    assert [row[0].is_judged for row in drawn.rows] == [False, False, True]
    assert [row[0].source for row in drawn.rows] == ["How **can** I help?", "", "Ask <mark>Mira</mark> &lt;b&gt;."]


def test_a_plain_text_is_rendered_only_on_request(cast):
    project, item = cast.project(), Item(text="**Yes**")
    assert drawing.draw(project, item) is None
    project.markdown = "always"
    assert drawing.draw(project, item).rows[0][0].rendered == "<p><strong>Yes</strong></p>\n"


def test_a_list_shows_the_prompt_of_candidates_and_the_last_turn_of_a_conversation(cast):
    project = cast.project()
    assert excerpt(cast.item_of_parts(project, "one", *PAIR)) == "Name a fruit.…"
    assert excerpt(cast.item_of_parts(project, "two", *TALK)) == "…Ask Mira &lt;b&gt;."


@pytest.mark.parametrize(
    ("speakers", "listed"),
    [
        ("prev_agent prev_user agent user", 3),
        ("Annabel Bo Annabel", 2),
        ("user gpt-4 claude", 0),
        ("question model_a model_b reference", 0),
        ("yi a-long-one gpt-4", 1),
    ],
)
def test_a_list_quotes_the_judged_turn_or_the_prompt_and_no_candidate_by_its_place(speakers, listed):
    _, parts = join_parts((f"p{n}", speaker, speaker) for n, speaker in enumerate(speakers.split()))
    assert drawing.telling_part(parts) is parts[listed]
