import random

import pytest

from apps.review.cases.proposing import propose
from apps.review.cases.words import Words
from apps.review.models import Post
from apps.review.models.marks import text_digest


def test_highlights_fall_on_their_characters_and_change_no_text():
    chance = random.Random(0)
    for _ in range(200):
        text = "".join(chance.choices("ab😀é<", k=chance.randint(1, 20)))
        spans = [sorted(chance.choices(range(-2, 24), k=2)) for _ in range(chance.randint(0, 4))]
        weights = [[*span, chance.choice([-1, 0.1, 1])] for span in spans]
        post = Post(text=text, context=[{"kind": "struck", "text": "x", "at": chance.randint(0, len(text))}])
        pieces = [piece for part in Words.of(post, weights).in_text if not part.kind for piece in part.pieces]
        assert "".join(words for words, _ in pieces) == text
        expected = [any(start <= at < end and weight > 0 for start, end, weight in weights) for at in range(len(text))]
        assert [bool(level) for words, level in pieces for _ in words] == expected


@pytest.mark.once
def test_the_weighed_words_are_shown_only_on_the_text_that_was_scored(desk):
    account, text = desk.account(), "😀 <i>they</i> never belong"
    first, second, third = desk.posts(account)
    Post.objects.filter(pk=first).update(text=text)
    cited = {"post": first, "words": [[2, 13, 0.3], [14, 19, 1.0]], "digest": text_digest(text)}
    evidence = {"posts": [cited, {"post": second}], "contrary": [{"post": third, "why": "It <b>opposes</b> that."}]}
    case = propose(actor=desk.cast.manager, account=account, model="m", score=0.9, evidence=evidence | {"baseline": 0})
    page = desk.page("ann", "case", case)
    assert '<mark class="weighed some">&lt;i&gt;they&lt;/i&gt;</mark> <mark class="weighed most">never</mark>' in page
    assert "no finding" in page and "It &lt;b&gt;opposes" in page.partition("What speaks against")[2]
    Post.objects.filter(pk=first).update(text=f"“{text}”, they say")
    assert "weighed" not in desk.page("ann", "case", case)
