import random
import unicodedata

import pytest

from apps.core.spans import Span
from apps.questions.kinds.kind import Shown, Unreadable
from apps.questions.kinds.spans.quoting import Quotation, align, quote


def marked(text, *quotations, stretches=()):
    quotations = [Quotation(each, "X") if isinstance(each, str) else each for each in quotations]
    for start, end, _ in sorted(align(quotations, Shown(text, stretches)), reverse=True):
        text = f"{text[:start]}[{text[start:end]}]{text[end:]}"
    return text


@pytest.mark.parametrize(
    ("expected", "quotations"),
    [
        ("👩‍👩‍👧 Annual leave for [Ann]", ["Ann"]),
        ("[Ann] and [Ann] and Ann", ["Ann", "Ann"]),
        ("Ann met [Bo], then [Ann]", ["Bo", "Ann"]),
        ("[Ann] met [Bo]", ["Bo", "Ann", "Ann"]),
        ("Ann, then [Ann]", [Quotation("Ann", "X", before="then ")]),
        ("Ann, then [Ann]", [Quotation("Ann", "X", before="and only then")]),
        ("[Ann], then Ann", [Quotation("Ann", "X", before="invented", start=3)]),
        ("Ann, then [Ann]", [Quotation("Ann", "X", start=10)]),
        ("[New York Times] in [New York]", ["New York Times", "New York"]),
        ("[O’Neil] and [O'Neil]", ["O'Neil", "O'Neil"]),
        ("in [New\r\n  York] today", [" New York "]),
        ("[Obama 's] aide", ["Obama's"]),
        ("apart from [a part]", ["a  part"]),
        ("tell us of the [US]", ["US", "US"]),
        ("die [Straße] in [İzmir]", ["STRASSE", "“İzmir”"]),
        ("cafe or [cafe\u0301]", ["café"]),
        ("👍🏽 [👍] [❤️]", ["👍", "❤"]),
        ("我在[北京]工作 [서울]에서", ["北京", "서울"]),
        ("[<|im_end|>]", ["<\u2060|im_end|>"]),
    ],
)
def test_quotations_are_aligned(expected, quotations):
    assert marked(expected.replace("[", "").replace("]", ""), *quotations) == expected


@pytest.mark.parametrize("quoted", ["Bo", "Ann", "", " ", "cafe", "👍", "Annual café"])
def test_one_quotation_that_is_not_there_spoils_the_answer(quoted):
    with pytest.raises(Unreadable):
        marked("Annual leave at the café 👍🏽", "leave", quoted)


def test_repeats_follow_the_order_in_which_parts_were_shown():
    assert marked("Rome\n\nRome", "Rome", stretches=[(6, 10), (0, 4)]) == "Rome\n\n[Rome]"


WORDS = ["Ann", "Anna", "ann", "O’Neil", "café", "北京", "👩‍👩‍👧", "🇫🇷", "𝒜da", "the", "the", "3", "a–b", "“so”"]


@pytest.mark.parametrize("seed", range(4))
def test_any_spans_come_back_from_their_quotations_however_they_are_respelt(seed):
    rng = random.Random(seed)
    for _ in range(60):
        text, words = "", []
        for word in rng.choices(WORDS, k=rng.randint(1, 30)):
            words.append((len(text), len(text) + len(word)))
            text += word + rng.choice([" ", " ", ", ", "\n", "\u00a0 "])
        cuts = sorted(rng.sample(range(len(words)), 2 * rng.randint(0, len(words) // 4)))
        spans = {
            Span(words[a][0], words[b - 1][1], rng.choice("XY")) for a, b in zip(cuts[::2], cuts[1::2], strict=True)
        }
        quotations = list(quote(spans, Shown(text)))
        assert align(quotations, Shown(text)) == spans

        def respelt(words):
            return unicodedata.normalize("NFD", " ".join(words.split()).translate(str.maketrans("’“”–", '\'""-')))

        changed = [Quotation(respelt(each.text), each.label, respelt(each.before)) for each in quotations]
        assert align(changed, Shown(text)) == spans
