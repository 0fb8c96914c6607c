import random
import re

import pytest

from apps.core.markdown import render_item

TAGS = {"p", "em", "strong", "s", "code", "pre", "ul", "ol", "li", "a", "blockquote", "hr"}
TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


@pytest.mark.parametrize(
    ("source", "html"),
    [
        ("An **apple**, *ripe*.", "An <strong>apple</strong>, <em>ripe</em>."),
        ("2*x + 3*y, x**2 + y**2", "2*x + 3*y, x**2 + y**2"),
        ("def __init__(self):\n  pass", "def __init__(self):\n  pass"),
        ("# Title", '<p class="title">Title</p>'),
        ("1. one\n3. three", '<li value="3">'),
        ("[1]: a source", "[1]: a source"),
        ("<b>bold</b>", "&lt;b&gt;bold&lt;/b&gt;"),
        ("[x](javascript:alert(1))", "[x](javascript:alert(1))"),
        ("[x](/p/study/items/)", "[x](/p/study/items/)"),
        ("![x](https://example.org/x.png)", '!<a href="https://example.org/x.png" target="_blank" rel="noopener'),
    ],
)
def test_an_items_markdown_is_rendered_without_changing_what_it_says(source, html):
    assert html in render_item(source)


def test_no_mix_of_marks_makes_other_html_than_that_of_text():
    pieces = ["<img src=x>", "<script>", "![", "[", "](", "javascript:x", "https://example.org/", ")", "*", "**", "_"]
    pieces += ["`", "```", "\n", "\n\n", "|", "-:|", "# ", "1. ", '"', "a", " ", "&lt;", "<", ">"]
    chance = random.Random(0)
    for _ in range(400):
        html = render_item("".join(chance.choices(pieces, k=20)))
        assert set(re.findall(r"<(\w+)", html)) <= TAGS
        assert all(link.startswith("https://") for link in re.findall(r'<a href="([^"]*)', html))
        assert (html.count("<em>"), html.count("<strong>")) == (html.count("</em>"), html.count("</strong>"))
