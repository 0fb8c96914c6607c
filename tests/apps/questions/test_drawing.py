import random
from html.parser import HTMLParser

from django.template import Context, Template

from apps.questions.kinds.spans.drawing import draw_spans, lanes


class Page(HTMLParser):
    """The text of some markup, with the characters under each class and the place of each label."""

    def __init__(self, html):
        super().__init__()
        self.text, self.open, self.under, self.tags = "", [], {}, []
        self.feed(html)
        self.close()

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.open.append(attributes["class"].split())
        if "data-label" in attributes:
            self.tags.append((len(self.text), attributes["data-label"]))

    def handle_endtag(self, tag):
        self.open.pop()

    def handle_data(self, data):
        for name in {name for classes in self.open for name in classes}:
            self.under.setdefault(name, []).extend(range(len(self.text), len(self.text) + len(data)))
        self.text += data


def test_any_spans_cover_their_own_characters_and_leave_the_text_as_it_is():
    for seed in range(300):
        rng = random.Random(seed)
        text = "".join(rng.choices("ab <&\r\n😀", k=20))
        ranges = [sorted(rng.sample(range(21), 2)) for _ in range(rng.randrange(6))]
        spans = [{"start": a, "end": b, "label": f'"<{n}', "class": f"n{n}"} for n, (a, b) in enumerate(ranges)]
        page = Page(draw_spans(text, spans, {}))
        assert (page.text, page.open) == (text, [])
        assert sorted(page.tags) == sorted((span["end"], span["label"]) for span in spans)
        for span in spans:
            assert page.under[span["class"]] == list(range(span["start"], span["end"]))


def test_a_span_runs_below_the_shorter_ones_that_it_overlaps():
    assert lanes([{"start": a, "end": b} for a, b in [(0, 9), (0, 3), (3, 5), (8, 20), (20, 21)]]) == [1, 0, 0, 2, 0]


def test_a_span_takes_the_direction_of_its_last_word():
    text = "עם Google Israel בשנת 2020.\n7"
    ranges = [(0, 2), (10, 16), (22, 26), (22, 27), (28, 29)]
    page = Page(draw_spans(text, [{"start": a, "end": b, "label": "X"} for a, b in ranges], {}))
    assert ["".join(text[at] for at in page.under[each]) for each in ("ltr", "rtl")] == ["Israel", "עם2020"]


def test_the_tag_colours_a_span_by_its_label(cast):
    context = {"project": cast.project("spans", ("PER", "LOC")), "spans": [{"start": 3, "end": 7, "label": "LOC"}]}
    html = Template('{% spanned "in Oslo" spans project %}').render(Context(context))
    assert Page(html).under["hue-1"] == [3, 4, 5, 6]
