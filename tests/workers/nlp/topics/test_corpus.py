import pytest

from apps.core.tokens import tokenize
from tests.workers.nlp.topics.planted import planted, quiet
from workers.nlp.contract import ModelError
from workers.nlp.topics.corpus import prepare


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("See HTTPS://example.org/some/page?x=1 or www.example.org/more today", ["see", "today"]),
        ("@alice @bob@example.org mail carol.b@example.org, thanks", ["mail", "thanks"]),
        ("an ox, a cat", ["cat"]),
        ("They don’t think that it's the team’s #Fault", ["think", "team", "fault"]),
        ("ＣＡＦＥ\u0301 café", ["café", "café"]),
        ("", []),
    ],
)
def test_links_handles_short_tokens_and_stop_words_are_dropped(text, tokens):
    assert tokenize(text) == tokens


def with_words(**posts_by_word):
    texts, _ = planted([50] * 4)
    return [
        " ".join([text, *(f"{word} {word}" for word, posts in posts_by_word.items() if index < posts)])
        for index, text in enumerate(texts)
    ]


def test_a_word_must_be_in_ten_posts_and_at_most_half_however_often_it_repeats():
    _, vocabulary = prepare(with_words(nine=9, ten=10, half=100, majority=101), needed=50, progress=quiet)
    assert {"nine", "ten", "half", "majority"} & set(vocabulary) == {"ten", "half"}


def test_a_post_needs_four_tokens_that_survive():
    three = "shared0 shared1 shared2"
    posts, _ = prepare(["", *with_words(), f"{three} rare", f"{three} shared3", ""], needed=50, progress=quiet)
    assert posts.lengths.tolist() == [7] * 200 + [4]


def test_a_word_seen_only_in_posts_too_short_to_fit_on_is_unknown():
    _, vocabulary = prepare(with_words() + ["hello"] * 20, needed=50, progress=quiet)
    assert "hello" not in vocabulary


def test_the_floor_steps_down_only_as_far_as_a_small_corpus_needs():
    texts = [" ".join(f"group{post // 5}word{word}" for word in range(4)) + f" pair{post // 2}" for post in range(60)]
    posts, vocabulary = prepare(texts, needed=50, progress=quiet)
    assert len(posts) == 60
    assert all(word.startswith("group") for word in vocabulary)


@pytest.mark.parametrize("texts", [[], [""] * 60, ["always exactly identical words here"] * 60])
def test_posts_with_nothing_to_tell_apart_are_refused(texts):
    with pytest.raises(ModelError, match=f"at least 50 usable posts are needed, and 0 of the {len(texts)} given"):
        prepare(texts, needed=50, progress=quiet)
